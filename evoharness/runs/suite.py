"""The boundary between the engine and a domain."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

SOLVED = "solved"
"""The objective that every suite has without reporting it: 1 if the outcome is `passed`."""

Genome = Mapping[str, Any]
Split = Literal["search", "validation", "held_out"]
Outcome = Literal[
    "passed", "failed", "timeout", "malformed", "inactive", "provider_error", "tool_error"
]


@dataclass(frozen=True)
class Task:
    """One problem, with the features that are known before any trial of it."""

    id: str
    features: Mapping[str, float] = field(default_factory=dict)
    split: Split = "search"


@dataclass(frozen=True)
class Result:
    """What one trial came to. `inactive`, `provider_error` and `tool_error` are never scored."""

    outcome: Outcome
    metrics: Mapping[str, float] = field(default_factory=dict)
    detail: str = ""
    """Why the trial stopped, or the cause of an error."""
    attempts: Sequence[Mapping[str, Any]] = ()
    """One flat JSON object an attempt. A large text goes in `texts` and is named by `text_id`."""
    texts: Sequence[str] = ()
    cost_usd: float = 0.0
    spent_cpu_s: float | None = None
    """CPU really used, where a cache made that less than the `cpu_s` metric."""
    drawn: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For a `weights` gene whose shares are chances: how often each option came up.

    The surrogate then learns from what the trial did, and not from what it might have done.
    """


class Suite(Protocol):
    """A domain. A trial is `passed` when it solved its task."""

    @property
    def tasks(self) -> Sequence[Task]: ...

    def run(self, genome: Genome, task: Task, seed: int) -> Result: ...


class StopRun(Exception):
    """Raised by a suite or a proposer when no further trial can work. The run stays resumable."""


class LimitReached(StopRun):
    """A limit that is enforced outside the engine, such as money, ended the run as planned."""


class Stuck(Exception):
    """A trial ran past `limits.trial_minutes`, and was killed with its tools."""


def digest(value: object) -> str:
    """The hash of a JSON value, whatever the order of its keys. Stored keys are made with it."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def text_id(text: str) -> str:
    """The name under which a run stores `text`."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
