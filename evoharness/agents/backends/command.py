"""Any command-line agent as an `Agent`: what it leaves in a fresh folder is the answer."""

import json
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.activation import in_places
from evoharness.agents.backends.harness.bridge import Bridge
from evoharness.agents.backends.harness.code import Ran, run_code
from evoharness.agents.backends.harness.folder import GENE, instructed
from evoharness.agents.backends.harness.hooks import HookFailed, Hooks
from evoharness.agents.backends.harness.sandbox import Sandbox, installations, sandbox_fault
from evoharness.agents.backends.job import Job, Work
from evoharness.agents.backends.settings import INSTRUCTION_FILES, CommandSettings
from evoharness.eda_flow.design import read_source
from evoharness.eda_flow.tools.process import ToolRun, run_tool, scratch, write_files
from evoharness.errors import UsageError
from evoharness.runs.suite import StopRun, digest
from evoharness.search.genome.harness_files import is_code

TASK_FILE = "TASK.md"
CHECKER = "check-answer"

_ANSWER_BYTES = 4 << 20
_TRANSCRIPT_CHARS = 200_000
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class CommandAgent:
    settings: CommandSettings
    account: Account
    """Keeps results for `resume` and replay. What the command spends is out of its sight."""
    sandbox: Sandbox = field(default_factory=Sandbox)
    uses_tools = False
    is_free = True
    """As far as `limits.usd` can see."""

    def work(self, job: Job) -> Work:
        key = digest([job.key, job.instructions, job.task, job.files, *filter(None, [job.harness])])
        if record := self.account.stored(key):
            work = Work(**json.loads(record))
            if self.settings.replay or work.outcome != "provider_error":
                return work
        elif self.settings.replay:
            raise StopRun(f"{self.settings.replay} has no result for the next job.")
        if problem := self._problem():
            raise StopRun(problem)
        with scratch() as root:
            work = _Visit(self, instructed(job), root).run()
        self.account.store(key, json.dumps(asdict(work)))
        return work

    def preflight(self, efforts: Collection[str] = ()) -> None:
        if not self.settings.replay and (problem := self._problem()):
            raise UsageError(problem)

    def estimate(self, trials: int | None, jobs_per_trial: int) -> str:
        runs = f"{trials * jobs_per_trial} times" if trials else f"{jobs_per_trial} times a trial"
        return f"The command runs about {runs}. limits.usd cannot see or cap what it spends."

    def budget(self, jobs_per_trial: int) -> None:
        """It spends out of our sight, and is never cut off for money."""

    def _problem(self) -> str | None:
        settings = self.settings
        if not settings.command:
            return "agent=command needs agent.command, such as 'agent.command=[my-agent,--yes]'."
        if not shutil.which(settings.command[0]):
            return f"agent.command: {settings.command[0]} is not a program that can be run."
        if unset := [name for name in settings.env if name not in os.environ]:
            return f"agent.env names variables that are not set: {', '.join(unset)}."
        if missing := [path for path in settings.mounts if not path.exists()]:
            return f"agent.mounts: there is no {missing[0]}."
        if settings.sandbox and (fault := sandbox_fault()):
            return (
                f"agent=command runs in a sandbox, and {fault}. With agent.sandbox=false it runs "
                "as you, and can then read the hidden answers."
            )
        return None


class _Visit:
    """One job in its folder. A hook that refuses the answer has the command run once more."""

    def __init__(self, agent: CommandAgent, job: Job, root: Path) -> None:
        self._settings, self._sandbox, self._job = agent.settings, agent.sandbox, job
        # Codex refuses to make its helper programs in a home that lies inside TMPDIR.
        self._folder, self._home, self._temporary = root / "work", root / "home", root / "tmp"
        self._home.mkdir()
        self._temporary.mkdir()
        self._bridge = Bridge(root / "bridge")
        self._env = {name: os.environ[name] for name in self._settings.env}
        self._code = [path for path, text in job.harness.items() if is_code(path, text)]
        self._files = dict(job.files)
        self._hooks = Hooks(replace(job, files=self._files, max_turns=1), agent.sandbox)
        self._transcript = [f"[instructions]\n{job.instructions}"]

    def run(self) -> Work:
        job = self._job
        stubs = {path: self._bridge.stub(path) for path in (*self._code, CHECKER)}
        own = {
            p: text for p, text in {**job.harness, **stubs}.items() if p not in INSTRUCTION_FILES
        }
        if not job.checker:
            del own[CHECKER]
        write_files(self._folder, own | dict(job.files))
        for path in own.keys() & stubs.keys():
            (self._folder / path).chmod(0o755)
        places = self._tell(self._task()) | {path: self._read(path) for path in own}
        written = [*job.evidence.get(GENE, ()), *(own[p] for p in job.harness if p in own)]
        evidence = {**job.evidence, **({GENE: written} if written else {})}
        activation = in_places(replace(job, evidence=evidence), places)
        try:
            work = (
                Work("inactive", detail=activation.detail) if activation.missing else self._work()
            )
        except HookFailed as error:
            work = Work("malformed", detail=str(error))
        transcript = _redacted("\n\n".join([*self._transcript, *self._hooks.log]), self._env)
        proof = activation.proof(self._hooks.counts())
        return replace(work, turns=1, transcript=transcript, activation=proof)

    def _task(self) -> str:
        job = self._job
        description = next(iter(job.answer.values()))
        checker = f" `./{CHECKER}` checks it as it stands." if job.checker else ""
        where = f"Leave your answer in the file `{job.answer_file}`."
        return f"{job.task}\n\n{where} {description}{checker}\n"

    def _tell(self, task: str) -> dict[str, str]:
        """Write what the command is told, and give each place as it will find it."""
        told = dict.fromkeys(self._settings.instruction_files, self._job.instructions)
        told[TASK_FILE] = task
        for name in told:
            (self._folder / name).unlink(missing_ok=True)
        write_files(self._folder, told)
        places = {f"argument {index}": word for index, word in enumerate(self._argv(task))}
        return places | {name: (self._folder / name).read_bytes().decode() for name in told}

    def _argv(self, task: str) -> list[str]:
        # It is a whole word and starts with our own text: no genome can be a script or an option.
        prompt = f"Instructions:\n{self._job.instructions}\n\nTask:\n{task}"
        return [prompt if word == "{prompt}" else word for word in self._settings.command]

    def _work(self) -> Work:
        before, refusal = self._read(self._job.answer_file), ""
        for turn in (1, 2):
            message = self._hooks.run("before_turn", turn).message
            work = self._answer("\n".join(filter(None, (self._task(), message, refusal))), before)
            if work.outcome != "answered":
                return work
            self._look()
            effect = self._hooks.run("before_answer", turn, answer=work.answer)
            if not effect.refuse:
                answer = {name: effect.answer.get(name, text) for name, text in work.answer.items()}
                return replace(work, answer=answer)
            refusal = f"Your answer was not accepted ({effect.refuse}). You have one more chance."
        return Work("malformed", detail=effect.refuse)

    def _answer(self, task: str, before: str) -> Work:
        job = self._job
        try:
            self._tell(task)
            run = self._bridge.during(partial(self._start, self._argv(task)), self._serve)
        except (OSError, ValueError) as error:
            return Work("provider_error", detail=f"the command could not start: {error}")
        run = replace(run, output=_redacted(run.output, self._env)[-_TRANSCRIPT_CHARS:])
        self._transcript.append(f"[task]\n{task}\n[output]\n{run.output}")
        if (after := self._read(job.answer_file)).strip() and after != before:
            answer = {next(iter(job.answer)): _redacted(after, self._env)}
            return Work("answered", answer, forced=run.timed_out)
        if run.timed_out:
            return Work("timeout", detail=f"no answer within {self._settings.deadline_s:g} s")
        if run.returncode:
            detail = f"the command failed with status {run.returncode}: {run.output[-500:].strip()}"
            if self._settings.sandbox and "No such file" in detail:
                detail += " (In its sandbox it sees only what agent.mounts names.)"
            return Work("provider_error", detail=detail)
        limit = f"a plain file of up to {_ANSWER_BYTES >> 20} MB"
        return Work("malformed", detail=f"the command left no new {job.answer_file} ({limit})")

    def _start(self, argv: list[str]) -> ToolRun:
        settings, folder = self._settings, self._folder
        env = {"HOME": str(self._home), "TMPDIR": str(self._temporary), **self._env}
        if settings.sandbox:
            needed = installations(argv[0], settings.command[1:])
            argv = self._sandbox.command(
                argv,
                folder,
                read=[*needed, *settings.mounts, self._bridge.folder],
                write=[folder, self._temporary, Path(env["HOME"])],
                network=True,
            )
        return run_tool(argv, folder, deadline_s=settings.deadline_s, memory_mb=None, env=env)

    def _serve(self, path: str, arguments: Sequence[str], text_in: str) -> Ran:
        job = self._job
        self._look()
        if path == CHECKER and job.checker:
            passed, said = job.checker(self._files.get(job.answer_file, ""))
            return Ran(int(not passed), f"{said}\n", "")
        if path not in self._code:
            return Ran(127, "", f"The harness has no {path}.\n")
        given = [_redacted(word, self._env) for word in arguments], _redacted(text_in, self._env)
        self._transcript.append(f"[the command runs {path}]")
        return run_code(self._sandbox, job.harness, self._files, path, *given)

    def _look(self) -> None:
        """Bring the copy that hooks and scripts get up to date."""
        for name in (*self._job.files, self._job.answer_file):
            self._files[name] = _redacted(self._read(name), self._env)

    def _read(self, name: str) -> str:
        return _plain_file(self._folder, name)


def _plain_file(folder: Path, name: str) -> str:
    """A link could name a hidden answer, and a pipe would block, so neither is read.

    The command may still be running, so it is the opened file that is checked, and not its name.
    """
    try:
        handle = os.open(folder / name, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return ""
    try:
        opened = Path(f"/proc/self/fd/{handle}")
        inside = opened.readlink().is_relative_to(folder.resolve())
        is_plain = inside and opened.is_file() and opened.stat().st_size <= _ANSWER_BYTES
        return read_source(opened) if is_plain else ""
    finally:
        os.close(handle)


def _redacted(text: str, env: Mapping[str, str]) -> str:
    for name, value in env.items():
        if len(value) >= _SHORTEST_SECRET and name != "HOME":
            text = text.replace(value, f"[{name}]")
    return text
