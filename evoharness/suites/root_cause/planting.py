"""Makes root-cause tasks from a working design, of the faults that its own test catches."""

import itertools
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from evoharness.eda_flow.design import read_utf8
from evoharness.eda_flow.tools import icarus
from evoharness.eda_flow.tools.process import ToolRun, run_within_cpu, scratch, write_files
from evoharness.errors import UsageError
from evoharness.files import Outputs
from evoharness.suites.root_cause.bugs import LOG, MAX_TASK_BYTES, TASK_FILE, planted
from evoharness.suites.root_cause.faults import Fault, faults_in
from evoharness.yaml_text import dump_yaml

FAILS = r"(?i)\b(errors?|fail(s|ed|ures?)?|mismatch(es|ed)?|fatal)\b"
WORKSPACE = "workspace"

_COUNTED = r"(errors|error\(s\)|failures|failed|mismatches)"
_NO_FAILURES = re.compile(
    rf"(?i)(?<![\w=:'.])(0|no|zero|without) +{_COUNTED}(?![\w:=])"
    rf"|\b({_COUNTED}( found)?|(error|fail|mismatch) count) *[:=] *0(?![\w'/]|\.\d| of\b| *[!=])"
)
_SOURCES = (".v", ".sv")
_FIRST_CPU_S, _LOG_CHARS, _TRIES_PER_TASK = 600, 200_000, 25


@dataclass(frozen=True)
class Project:
    """Paths are below the one folder that holds all the files."""

    files: Mapping[str, str]
    targets: Sequence[str]
    """Those in which faults are planted."""
    compiled: Sequence[str]
    command: str
    """Runs the test in a copy of the files. Without one, Icarus runs the `compiled` ones."""
    fails: str = FAILS

    @staticmethod
    def of(
        design: Sequence[Path],
        bench: Sequence[Path],
        others: Sequence[Path],
        command: str,
        fails: str,
    ) -> "Project":
        paths = {path: path.parent.resolve() / path.name for path in (*design, *bench, *others)}
        root = Path(os.path.commonpath([path.parent for path in paths.values()]))
        names = {path: whole.relative_to(root).as_posix() for path, whole in paths.items()}
        if hidden := [name for name in names.values() if re.search(r"(^|/)\.", name)]:
            raise UsageError(f"{hidden[0]} has a hidden name, which no task's workspace may have.")
        if sum(path.stat().st_size for path in paths) > MAX_TASK_BYTES - _LOG_CHARS:
            raise UsageError(f"The files exceed a task's limit of {MAX_TASK_BYTES >> 20} MB.")
        sources = dict.fromkeys(names[p] for p in (*design, *bench) if p.suffix in _SOURCES)
        targets = [names[path] for path in design if path not in bench]
        files = {name: read_utf8(path) for path, name in names.items()}
        return Project(files, targets, list(sources), command, fails)

    def test(self, changed: Mapping[str, str], cpu_limit_s: int) -> ToolRun:
        """Raises `NotCompiled`."""
        files = {**self.files, **changed}
        with scratch() as folder:
            write_files(folder, files)
            if self.command:
                run = run_within_cpu(["sh", "-c", self.command], folder, cpu_limit_s)
            else:
                includes = sorted({f"-I./{Path(name).parent}" for name in files})
                icarus.build(folder, {name: files[name] for name in self.compiled}, includes)
                run = icarus.simulate(folder, cpu_limit_s)
        return replace(run, output=run.output.replace(f"{folder}/", ""))

    def failure(self, run: ToolRun) -> str | None:
        """The first line that reports one, or else a bad exit status."""
        for line in run.output.splitlines():
            if re.search(self.fails, _NO_FAILURES.sub("", line) if self.fails == FAILS else line):
                return line.strip()
        return f"exit status {run.returncode}" if run.returncode else None


def plant(project: Project, out: Path, count: int, seed: int, say: Callable[[str], object]) -> int:
    """Write up to `count` tasks, each with its fault on another line, and return how many."""
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty. Choose another --out.")
    cpu_limit_s = round(5 + 4 * _clean_run(project).cpu_s)
    tasks, taken, tried = dict[str, str](), set[tuple[str, int]](), 0
    for file, fault in _shuffled(project, seed):
        if len(tasks) == 2 * count or tried == _TRIES_PER_TASK * count:
            break
        if (file, fault.line) in taken:
            continue
        tried += 1
        if log := _log_of(project, file, fault, cpu_limit_s):
            taken |= {(file, line) for line in fault.statement}
            # The name reaches the proposer, so it says nothing of the fault.
            name = f"fault_{len(tasks) // 2 + 1:03}"
            tasks |= {f"{name}/{TASK_FILE}": _task(file, fault), f"{name}/{LOG}": log}
            say(f"{name}: {file}:{fault.line}, `{fault.was}` becomes `{fault.becomes}`")
    if not tasks:
        raise UsageError(
            f"The test caught none of {tried} faults. It must end with a status other than 0, or "
            f"print a line that matches --fails {shlex.quote(project.fails)}."
        )
    workspace = {f"{WORKSPACE}/{name}": text for name, text in project.files.items()}
    Outputs(out, "plant").write(workspace | tasks)
    say(f"The test caught {len(tasks) // 2} of the {tried} faults that were tried.")
    return len(tasks) // 2


def _clean_run(project: Project) -> ToolRun:
    """Twice, since a test that fails now and then would blame a fault that it never met."""
    try:
        runs = [project.test({}, _FIRST_CPU_S) for _ in range(2)]
    except icarus.NotCompiled as error:
        raise UsageError(f"Icarus cannot compile the files. Give --command.\n{error}") from None
    for run in runs:
        if run.timed_out:
            raise UsageError(f"The test does not end within {_FIRST_CPU_S} CPU-seconds.")
        if failure := project.failure(run):
            raise UsageError(
                f"The test must pass before any fault is planted, and it gave: {failure[:300]}\n"
                "If that is no failure, say what is with --fails."
            )
    return runs[0]


def _shuffled(project: Project, seed: int) -> Iterator[tuple[str, Fault]]:
    """The files take turns, so that the largest does not hold every answer."""
    rng, found = Random(seed), []
    for file in project.targets:
        faults = [(file, fault) for fault in faults_in(project.files[file])]
        found.append(rng.sample(faults, len(faults)))
    if not any(found):
        raise UsageError("The design's files have no operator or constant to plant a fault in.")
    rng.shuffle(found)
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*found)))


def _log_of(project: Project, file: str, fault: Fault, cpu_limit_s: int) -> str | None:
    """None unless the test ends, fails, and does not print where the fault is."""
    try:
        run = project.test(
            {file: planted(project.files[file], fault.line, fault.faulty)}, cpu_limit_s
        )
    except icarus.NotCompiled:
        return None
    tells = re.search(rf"{re.escape(Path(file).name)}:{fault.line}\b", run.output)
    if run.timed_out or run.returncode < 0 or tells or not project.failure(run):
        return None
    log = run.output.replace("\0", "") + f"[exit status {run.returncode}]\n" * bool(run.returncode)
    half = _LOG_CHARS // 2
    return log if len(log) <= _LOG_CHARS else f"{log[:half]}\n[...]\n{log[-half:]}"


def _task(file: str, fault: Fault) -> str:
    lines = list(dict.fromkeys((fault.line, *fault.statement)))
    change = (
        f"Write `{fault.was}` in place of `{fault.becomes}`."
        if fault.becomes
        else f"Put `{fault.was}` back."
    )
    answer = {"file": file, "lines": lines, "change": change, "terms": [[fault.was]]}
    task = {"workspace": f"../{WORKSPACE}", "answer": answer, "plant": fault.faulty.strip()}
    return dump_yaml(task)
