"""Any command-line agent as an `Agent`: what it leaves in a fresh folder is the answer."""

import json
import os
import shutil
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.activation import in_places
from evoharness.agents.backends.job import Job, Work
from evoharness.agents.backends.settings import CommandSettings
from evoharness.eda_flow.design import read_source
from evoharness.eda_flow.tools.process import ToolRun, run_tool, scratch, write_files
from evoharness.errors import UsageError
from evoharness.runs.suite import StopRun, digest

TASK_FILE = "TASK.md"

_ANSWER_BYTES = 4 << 20
_TRANSCRIPT_CHARS = 200_000
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class CommandAgent:
    settings: CommandSettings
    account: Account
    """Keeps results for `resume` and replay. What the command spends is out of its sight."""
    uses_tools = False

    def work(self, job: Job) -> Work:
        key = digest([job.key, job.instructions, job.task, job.files])
        if record := self.account.stored(key):
            work = Work(**json.loads(record))
            if self.settings.replay or work.outcome != "provider_error":
                return work
        elif self.settings.replay:
            raise StopRun(f"{self.settings.replay} has no result for the next job.")
        if problem := self._problem():
            raise StopRun(problem)
        work = self._run(job)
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
        if not self.settings.command:
            return "agent=command needs agent.command, such as 'agent.command=[my-agent,--yes]'."
        if not shutil.which(self.settings.command[0]):
            return f"agent.command: {self.settings.command[0]} is not a program that can be run."
        if unset := [name for name in self.settings.env if name not in os.environ]:
            return f"agent.env names variables that are not set: {', '.join(unset)}."
        return None

    def _run(self, job: Job) -> Work:
        first, description = next(iter(job.answer.items()))
        task = f"{job.task}\n\nLeave your answer in the file `{job.answer_file}`. {description}\n"
        told = {TASK_FILE: task, **dict.fromkeys(self.settings.instruction_files, job.instructions)}
        # It is a whole word and starts with our own text: no genome can be a script or an option.
        prompt = f"Instructions:\n{job.instructions}\n\nTask:\n{task}"
        argv = [prompt if word == "{prompt}" else word for word in self.settings.command]
        env = {name: os.environ[name] for name in self.settings.env}
        with scratch() as root:
            # Codex refuses to make its helper programs in a home that lies inside TMPDIR.
            folder, home, temporary = root / "work", root / "home", root / "tmp"
            home.mkdir()
            temporary.mkdir()
            write_files(folder, {**job.files, **told})
            places = {f"argument {index}": word for index, word in enumerate(argv)}
            places |= {name: (folder / name).read_bytes().decode() for name in told}
            activation = in_places(job, places)
            if activation.missing:
                return Work("inactive", detail=activation.detail, activation=activation.proof)
            before = _left(folder, job.answer_file)
            try:
                run = run_tool(
                    argv,
                    folder,
                    deadline_s=self.settings.deadline_s,
                    memory_mb=None,
                    env={"HOME": str(home), "TMPDIR": str(temporary), **env},
                )
            except (OSError, ValueError) as error:
                return Work("provider_error", detail=f"the command could not start: {error}")
            after = _left(folder, job.answer_file)
        run = replace(run, output=_redacted(run.output, env)[-_TRANSCRIPT_CHARS:])
        if after.strip() and after != before:
            work = Work("answered", {first: _redacted(after, env)}, forced=run.timed_out)
        else:
            work = self._without_answer(run, job)
        transcript = f"[instructions]\n{job.instructions}\n\n[task]\n{task}\n[output]\n{run.output}"
        return replace(work, turns=1, transcript=transcript, activation=activation.proof)

    def _without_answer(self, run: ToolRun, job: Job) -> Work:
        if run.timed_out:
            return Work("timeout", detail=f"no answer within {self.settings.deadline_s:g} s")
        if run.returncode:
            detail = f"the command failed with status {run.returncode}: {run.output[-500:].strip()}"
            return Work("provider_error", detail=detail)
        limit = f"a plain file of up to {_ANSWER_BYTES >> 20} MB"
        return Work("malformed", detail=f"the command left no new {job.answer_file} ({limit})")


def _left(folder: Path, name: str) -> str:
    """A link could name a hidden answer, and a pipe would block, so neither is read."""
    path = folder / name
    inside = Path(os.path.realpath(path)).is_relative_to(folder.resolve())
    if inside and path.is_file() and path.stat().st_size <= _ANSWER_BYTES:
        return read_source(path)
    return ""


def _redacted(text: str, env: Mapping[str, str]) -> str:
    for name, value in env.items():
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, f"[{name}]")
    return text
