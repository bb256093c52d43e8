"""The boundary between the engine and whatever writes new genomes from evidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from evoharness.runs.rows import ProposalRow, TrialRow
from evoharness.runs.suite import Genome
from evoharness.search.genome.space import Edit, Space


@dataclass(frozen=True)
class TaskRecord:
    """One genome's scored trials on one task."""

    trials: int
    passed: int
    means: Mapping[str, float]
    """By objective."""


@dataclass(frozen=True)
class Parent:
    id: str
    genome: Genome
    results: Mapping[str, TaskRecord]
    """By task id, for the tasks that it has run."""
    stops: Mapping[str, int]
    """Why its trials stopped, as `outcome: detail`, with how many did."""
    trials: Sequence[TrialRow]
    """Its latest trials, with their attempts; `Evidence.read_text` opens the texts they name."""


@dataclass(frozen=True)
class Relative:
    """An ancestor of a parent, or a child that one of them already had."""

    id: str
    parents: Sequence[str]
    emitter: str
    rationale: str
    diff: Mapping[str, tuple[Any, Any]]
    """Against its first parent: gene to old and new value."""
    trials: int
    means: Mapping[str, float]
    verdict: str
    """`champion`, `promoted`, `rejected`, `undecided`, `elite`, `retired` or `untried`."""
    reason: str = ""


@dataclass(frozen=True)
class Evidence:
    """All that a proposer may know. Its results are from search tasks only, never held-out ones."""

    key: str
    """Unique to this request within a run, and the same on resuming."""
    space: Space
    trigger: str
    """Why a proposal is wanted, in one sentence."""
    parents: Sequence[Parent]
    """One, or two that are good at different tasks. Edits apply to the first."""
    lineage: Sequence[Relative]
    """Oldest first."""
    blocked: Sequence[ProposalRow]
    """Earlier proposals that cost no trial: repeats, or those that broke the declaration."""
    read_text: Callable[[str], str]
    """Opens a text that the parents' attempts name; raises `KeyError` for any other id."""
    check: Callable[[Sequence[Edit]], str | None]
    """Why the engine would block these edits, or None. Free: ask before answering."""
    features: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Of the tasks that the parents have run."""


@dataclass(frozen=True)
class Proposal:
    rationale: str
    """Or, with no edits, the cause of there being none."""
    edits: Sequence[Edit] = ()
    cost_usd: float = 0.0
    transcript: str = ""


class Proposer(Protocol):
    """Called in the engine's process, one request at a time. May raise `StopRun`."""

    def propose(self, evidence: Evidence) -> Proposal: ...
