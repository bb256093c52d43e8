"""A trial: the agent gets a failing test's log and a workspace, and names the faulty line."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from evoharness.agents.backends.job import Agent, Job
from evoharness.errors import UsageError
from evoharness.runs.suite import Genome, Result, Task, digest
from evoharness.suites.root_cause.bugs import BUNDLED, LOG, Bug, load_bugs
from evoharness.suites.root_cause.scoring import (
    MAX_LOCATION_CHARS,
    Scoring,
    graded,
    locate,
    split_answer,
)
from evoharness.suites.root_cause.tools import RULES, Inspector
from evoharness.suites.single_job import SingleJobSuite, dealt, result_of, unanswered

_LOG_END_CHARS = 4000
_LISTED_FILES = 200
_ANSWER = {
    "location": "The one faulty line, as path:line. Naming several places counts as wrong.",
    "change": "The change that you recommend, and why.",
}
_ANSWER_IN_A_FILE = {"location": f"{_ANSWER['location']} Below it, write `Change:` and your fix."}


class RootCauseSuite(SingleJobSuite):
    description = (
        "The agent gets a failing hardware test's log and may search and read its workspace. It "
        "passes if it names the one faulty line, which is in the design, the testbench or a model."
    )

    def __init__(self, agent: Agent, path: str | None = None, scoring: Scoring = "exact") -> None:
        if scoring not in get_args(Scoring):
            raise UsageError(f"suite.scoring is exact or graded, not {scoring!r}.")
        super().__init__(agent, RULES)
        self._scoring = scoring
        self._bugs = load_bugs(BUNDLED if path is None else Path(str(path)).expanduser())
        splits = dealt([name for name, bug in self._bugs.items() if not bug.declared.split])
        self.tasks = [
            Task(name, _features(bug), bug.declared.split or splits[name])
            for name, bug in self._bugs.items()
        ]
        content = {n: [bug.files, bug.declared.model_dump()] for n, bug in self._bugs.items()}
        self.tools = {"tasks": digest(content)[:16]}

    def _trial(self, genome: Genome, task: Task, job_key: str) -> Result:
        bug = self._bugs[task.id]
        job = Job(
            instructions="",
            task=_task_text(bug.files),
            answer=_ANSWER_IN_A_FILE,
            key=job_key,
            files=bug.files,
            checker=partial(_is_readable, bug.files),
        )
        inspector = Inspector(bug.files, genome, job.task)
        if self._agent.uses_tools:
            job = replace(
                job,
                answer=_ANSWER,
                tools=inspector.tools(),
                notices=inspector.notices(),
                evidence={rule: [text] for rule, text in inspector.rules().items()},
            )
        work = self._agent.work(self._harnessed(job, genome, {"notes": genome["notes"]}))
        place, change = split_answer(work.answer.get("location", ""))
        change = work.answer.get("change", change)
        grade = unanswered(work) or graded(bug, place, change, self._scoring)
        return result_of(
            work,
            grade,
            {"score": grade.points, "violations": inspector.violations.total()},
            {},
            location=place.strip()[:MAX_LOCATION_CHARS],
            change=change[:MAX_LOCATION_CHARS],
            **{f"violations_{rule}": count for rule, count in inspector.violations.items()},
        )


def _is_readable(files: Mapping[str, str], answer: str) -> tuple[bool, str]:
    """It says how the answer will be read, and nothing of whether that is right."""
    found = locate(split_answer(answer[:MAX_LOCATION_CHARS])[0], files)
    if not (found.is_one and found.files <= files.keys()):
        return False, "The answer must name one file of the workspace and one line."
    file, line = min(found.files), min(found.lines)
    if line > len(files[file].splitlines()):
        return False, f"{file} has no line {line}."
    return True, f"The answer will be read as {file}:{line}."


def _task_text(files: Mapping[str, str]) -> str:
    log = files[LOG]
    if len(log) > 2 * _LOG_END_CHARS:
        log = f"{log[:_LOG_END_CHARS]}\n[... the rest is in {LOG} ...]\n{log[-_LOG_END_CHARS:]}"
    names = list(files)[:_LISTED_FILES]
    if len(files) > _LISTED_FILES:
        names.append(f"[{len(files) - _LISTED_FILES} more]")
    return (
        "A test fails. Find the root cause, which may be in the design, the testbench or a "
        "reference model, and recommend a change.\n\n"
        f"# The test's log\n{log.strip()}\n\n# The workspace\n" + "\n".join(names)
    )


def _features(bug: Bug) -> dict[str, float]:
    """Only what the agent sees too: nothing here may depend on the answer."""
    suffixes = {Path(name).suffix for name in bug.files}
    return {
        "log2_files": math.log2(len(bug.files)),
        "log2_lines": math.log2(1 + sum(text.count("\n") for text in bug.files.values())),
        "log2_log_lines": math.log2(1 + bug.files[LOG].count("\n")),
        "has_cpp": float(bool(suffixes & {".c", ".cc", ".cpp"})),
        "has_python": float(".py" in suffixes),
        **bug.declared.features,
    }
