"""CVDP: a JSONL file, one problem a line, each with a cocotb harness that expects a container."""

import ast
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

from evoharness.eda_flow.design import read_source
from evoharness.eda_flow.tools.process import (
    ToolError,
    run_on_files,
    run_within_cpu,
    scratch,
    write_files,
)
from evoharness.errors import UsageError
from evoharness.suites.rtl_tasks.problem import (
    VERILOG_SUFFIXES,
    Files,
    Observation,
    Problem,
    Unusable,
    family_of,
)
from evoharness.yaml_text import load_yaml

_FAMILIES = {2: "modify", 4: "modify", 5: "modify", 7: "modify", 16: "repair"}
_MOUNTS = re.compile(r"(?<![\w./})])/(?=(?:code|src|rundir)\b)")
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? .*\n((?:(?!@@).*\n)*)", re.M)
_FAILED_IMPORT = re.compile(r"^(?:E? *|\S+\.py:\d+: )(?:ModuleNotFound|Import)Error: (.*)", re.M)
_IMPORTS_CPU_S = 60
_PYTEST_FOUND_FAILURES = 1


@dataclass(frozen=True)
class Harness:
    """The data set's own Python, which runs with the user's rights. The design cannot write."""

    files: Files
    """Laid out as in the container: code/ and src/."""
    scripts: tuple[str, ...]

    def observe(self, design: Files, cpu_limit_s: int) -> Observation:
        with scratch() as root:
            files = {
                name: _MOUNTS.sub(lambda _: f"{root}/", text) if name.startswith("src/") else text
                for name, text in self.files.items()
            }
            write_files(root, files | {f"code/{name}": t for name, t in design.items()})
            rundir, report = root / "code/rundir", root / "pytest.xml"
            rundir.mkdir(parents=True, exist_ok=True)
            (root / "rundir").symlink_to(rundir)
            env = _variables(files["src/.env"]) | {
                "COCOTB_RANDOM_SEED": "1",
                "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            }
            argv = [sys.executable, "-m", "pytest", "-c", "/dev/null", f"--rootdir={root}"]
            argv += ["-s", "--tb=line", f"--junitxml={report}"]
            argv += [f"{root}/{script}" for script in self.scripts]
            run = run_within_cpu(argv, rundir, cpu_limit_s, env)
            _refuse_failed_import(run.output)
            if run.timed_out:
                return Observation(f"the simulation did not end in {cpu_limit_s} s")
            if run.returncode == _PYTEST_FOUND_FAILURES and report.exists():
                return Observation("a test of the harness failed")
            if run.returncode:
                raise ToolError(f"the harness cannot run: {run.output.strip()[-300:]}")
            # A harness may ignore what cocotb found, so cocotb's own records are read too.
            cases = [
                {part.tag for part in case}
                for results in root.glob("code/**/*result*.xml")
                for case in ElementTree.parse(results).iter("testcase")
            ]
        if any(case & {"failure", "error"} for case in cases):
            return Observation("a test of the harness failed")
        return Observation("", sum("skipped" not in case for case in cases), cpu_s=run.cpu_s)

    def check_imports(self) -> None:
        """Raises `ToolError` if the harness needs a package of its container that is not here."""
        paths = [PurePosixPath(name) for name in self.files if name.endswith(".py")]
        own = {part.removesuffix(".py") for path in paths for part in path.parts}
        statements = [
            statement
            for path in paths
            if path.parts[0] != "code"
            for package, statement in _imports(ast.parse(self.files[str(path)]))
            if package not in own
        ]
        run = run_on_files([sys.executable, "-c", "\n".join(statements)], {}, _IMPORTS_CPU_S)
        _refuse_failed_import(run.output)


def _imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each absolute import that no `if` or `try` makes optional, with its top package."""
    if isinstance(node, ast.Import):
        yield from ((alias.name.partition(".")[0], f"import {alias.name}") for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module.partition(".")[0], ast.unparse(node)
    elif not isinstance(node, ast.If | ast.Try):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)


def _refuse_failed_import(output: str) -> None:
    if failed := _FAILED_IMPORT.search(output):
        raise ToolError(f"its harness cannot import what it needs here: {failed[1][:200]}")


def find(path: Path) -> dict[str, Callable[[], Problem]]:
    """A problem may be in two files, with and without its solution. The one with it is kept."""
    folder = next(path.glob("example_dataset"), path)
    rows: dict[str, Any] = {}
    for file in [path] if path.is_file() else sorted(folder.glob("*.jsonl")):
        for number, line in enumerate(read_source(file).split("\n"), 1):
            if line.strip():
                try:
                    row = json.loads(line)
                    name = str(row["id"])
                except (ValueError, KeyError, TypeError):
                    raise UsageError(f"{file}, line {number}: not a CVDP problem.") from None
                rows[name] = max(rows.get(name, row), row, key=lambda r: len(json.dumps(r)))
    return {name: partial(_read, row) for name, row in rows.items()}


def _read(row: Mapping[str, Any]) -> Problem:
    try:
        return _problem(row)
    except (KeyError, TypeError, AttributeError, ValueError, SyntaxError, UsageError) as error:
        raise Unusable(f"it is not in CVDP's format ({type(error).__name__}: {error})") from None


def _problem(row: Mapping[str, Any]) -> Problem:
    if "patch" in row:
        prompt, given = row["prompt"], row["context"]
        solved = {
            name: diff and _patched(given.get(name, ""), diff)
            for name, diff in row["patch"].items()
        }
    else:
        prompt, given = row["input"]["prompt"], row["input"]["context"]
        solved = row["output"].get("context", {})
    harness = row["harness"].get("files", row["harness"])
    for name in (*given, *solved, *harness):
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise Unusable(f"its file {name} lies outside its folder")
    if not solved or not all(name.endswith(VERILOG_SUFFIXES) for name in solved):
        raise Unusable("its answer is not Verilog")
    variables = _variables(harness.get("src/.env", ""))
    if variables.get("SIM") != "icarus":
        raise Unusable("it does not run on Icarus")
    if any(name.endswith(VERILOG_SUFFIXES) for name in harness):
        raise Unusable("its harness has Verilog of its own, which a design could reach into")
    services = load_yaml(harness["docker-compose.yml"], "docker-compose.yml")["services"].values()
    commands = [re.search(r"pytest.* /(src/\S+\.py)", str(s.get("command"))) for s in services]
    scripts = [command[1] for command in commands if command and "cocotb" in harness[command[1]]]
    if len(scripts) < len(commands):
        raise Unusable("its harness runs something other than cocotb")
    category = int(row["categories"][0].removeprefix("cid"))
    files = {**{f"code/{name}": text for name, text in given.items()}, **harness}
    verifier = Harness(files, tuple(dict.fromkeys(scripts)))
    if not all(solved.values()):
        # No reference will run the harness to its end, and a wrong design fails it either way.
        verifier.check_imports()
    return Problem(
        family=_FAMILIES.get(category) or family_of(prompt),
        prompt=prompt,
        top=variables["TOPLEVEL"],
        targets=tuple(solved),
        given=given,
        reference=solved if all(solved.values()) else {},
        verifier=verifier,
    )


def _variables(dotenv: str) -> dict[str, str]:
    return dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)\s*$", dotenv, re.M))


def _patched(original: str, diff: str) -> str:
    """Apply a unified diff by its line numbers. A wrong result only fails the reference check."""
    lines = original.splitlines()
    for first, count, body in reversed(_HUNK.findall(diff.removesuffix("\n") + "\n")):
        removed = int(count or 1)
        start = int(first) - bool(removed)
        kept = [line[1:] for line in body.splitlines() if line[:1] in ("", " ", "+")]
        lines[start : start + removed] = kept
    return "\n".join(lines) + "\n"
