"""Runs the hooks of one job. Each reads one JSON object, and may print one."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from pydantic import Field, ValidationError

from evoharness.agents.backends.harness.code import run_code
from evoharness.agents.backends.harness.sandbox import Sandbox
from evoharness.agents.backends.job import Job
from evoharness.declared import Declared
from evoharness.search.genome.harness_files import HOOK_EVENTS

PROTOCOL = """\
A hook is a Python or shell program, such as hooks/before_turn.py. It reads one JSON object from \
standard input, with `turn` (from 1), `max_turns`, `task`, and `history`: the tool calls so far, \
each with `turn`, `tool`, `arguments` and `result`. It prints nothing, or one JSON object:
- before_turn may print {"message": TEXT}, which the agent is told, and {"force_answer": true}, \
which makes this turn the last and demands the final answer.
- before_tool also reads `tool` and `arguments`. It may print {"refuse": TEXT}, which the agent \
gets in place of the result, or {"arguments": {...}} to use instead.
- after_tool also reads `tool`, `arguments` and `result`. It may print {"result": TEXT}.
- before_answer also reads `answer`, an object of texts. It may print {"refuse": TEXT}, which the \
agent gets one chance to mend, or {"answer": {...}} with fields to replace.
Hooks and scripts start in a copy of the task's files, with only Python's standard library and no \
network, and keep nothing between runs. A hook that fails or prints anything else fails the job."""
_MAY_SET = {
    "before_turn": {"message", "force_answer"},
    "before_tool": {"refuse", "arguments"},
    "after_tool": {"result"},
    "before_answer": {"refuse", "answer"},
}


class HookFailed(Exception):
    """It is the harness's own fault, and so is scored."""


class Effect(Declared):
    message: str = ""
    force_answer: bool = False
    refuse: str = ""
    arguments: dict[str, Any] | None = None
    result: str | None = None
    answer: dict[str, str] = Field(default_factory=dict)


class Hooks:
    def __init__(self, job: Job, sandbox: Sandbox) -> None:
        self._job, self._sandbox = job, sandbox
        self._paths = [path for path in job.harness if event_of(path)]
        self._runs, self._actions = Counter[str](), Counter[str]()
        self.history: list[dict[str, Any]] = []
        self.log: list[str] = []

    def run(self, event: str, turn: int, **facts: Any) -> Effect:
        """Raises `HookFailed`."""
        job, changes = self._job, dict[str, Any]()
        given = {"event": event, "turn": turn, "max_turns": job.max_turns, "task": job.task}
        for path in (path for path in self._paths if event_of(path) == event):
            text_in = json.dumps(given | {"history": self.history} | facts)
            ran = run_code(self._sandbox, job.harness, job.files, path, text_in=text_in)
            self._runs[path] += 1
            if ran.status:
                raise HookFailed(f"the hook {path} failed: {ran.errors[-600:].strip()}")
            if own := _changes(path, event, ran.output):
                self._actions[path] += 1
                self.log.append(f"[{path}, turn {turn}]\n{json.dumps(own, ensure_ascii=False)}")
                changes |= own
        return Effect(**changes)

    def counts(self) -> Iterator[dict[str, Any]]:
        for path in self._paths:
            yield {"path": path, "runs": self._runs[path], "changes": self._actions[path]}


def event_of(path: str) -> str | None:
    file = PurePosixPath(path)
    return file.stem if str(file.parent) == "hooks" and file.stem in HOOK_EVENTS else None


def _changes(path: str, event: str, output: str) -> dict[str, Any]:
    try:
        effect = Effect.model_validate_json(output.strip() or "{}", strict=True)
    except ValidationError:
        effect = None
    if effect is None or effect.model_fields_set - _MAY_SET[event]:
        keys = " or ".join(sorted(_MAY_SET[event]))
        raise HookFailed(f"the hook {path} must print JSON with {keys}, not: {output[:200]}")
    return effect.model_dump(exclude_defaults=True)
