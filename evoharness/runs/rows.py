"""The rows of `journal.jsonl`. On disk each also has `run_id`.

Trial rows are in the order in which the trials ended, which is not the order of their ids.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NotRequired, TypedDict, get_args

from evoharness.runs.suite import Outcome, Split

FORMAT = 1
OPTIMIZE = "optimize"
"""The `experiment` in the settings of a run that speeds one design up, and searches nothing."""
SCORED: frozenset[Outcome] = frozenset({"passed", "failed", "timeout", "malformed"})
"""The outcomes that are the harness's own doing. The others say nothing about it."""
UNSCORED: frozenset[Outcome] = frozenset(get_args(Outcome)) - SCORED

Purpose = Literal["search", "confirm", "held_out", "evaluate", "improve"]
Verdict = Literal["promoted", "rejected", "undecided"]
Subject = Literal["genome", "router"]


class TaskEntry(TypedDict):
    id: str
    features: dict[str, float]
    split: Split


class PolicyEntry(TypedDict):
    policy: str
    task_id: str
    genome_id: str


class RunRow(TypedDict):
    kind: Literal["run"]
    format: int
    created: str
    config: dict[str, Any]
    tools: dict[str, str]
    tasks: list[TaskEntry]
    objectives: list[dict[str, Any]]
    """`name` and `maximize` of each, in rank order. `solved` is always among them."""
    descriptors: list[dict[str, Any]]
    """`name`, and `labels` with one for each bin."""
    inert_genes: list[str]
    seed_genome_id: str
    policies: NotRequired[list[PolicyEntry]]
    """Those that an evaluation was given."""
    migrated_bytes: NotRequired[int]
    """The size of the `optimize.jsonl` that this journal was converted from, if any."""


class LimitsRow(TypedDict):
    """The limits from here on: written when the run starts, and when it resumes with others."""

    kind: Literal["limits"]
    trial: int
    limits: dict[str, Any]
    config: NotRequired[dict[str, Any]]
    """All the settings from here on. Only `optimize` may go on with others."""


class GenomeRow(TypedDict):
    kind: Literal["genome"]
    id: str
    genome: dict[str, Any]
    parents: list[str]
    emitter: str
    trigger: str
    rationale: str
    cell: list[int]
    trial: int
    cost_usd: float
    """Repeats that of the proposal row behind it, if any."""


class ProposalRow(TypedDict):
    """Every answer of the proposer, written at once so that it is never paid for twice."""

    kind: Literal["proposal"]
    key: str
    trial: int
    parents: list[str]
    trigger: str
    rationale: str
    edits: list[dict[str, Any]]
    genome_id: str | None
    blocked: str | None
    """Why it got no trial."""
    cost_usd: float
    transcript: str | None


class Attempt(TypedDict, total=False):
    """One answer of an agent, and how it was judged. docs/queries.md describes each field.

    The columns of the `attempts` view are made from these. A suite fills those that apply to it,
    and may add fields of its own.
    """

    index: int
    outcome: str
    stage: str
    reason: str
    design: str
    family: str
    passed_over: str
    """The families that were drawn first, and had no move."""
    moves: str
    goal: str
    diagnosis: str
    flow: str
    fmax_mhz: float
    slack_ns: float
    area_um2: float
    cells: int
    latency: Annotated[int, "INTEGER"]
    proof: str | None
    """Set only for a design that passed the deep check."""
    improved: bool
    transcript: str
    activation: str
    cpu_s: float
    cost_usd: float
    source: str
    design_id: str
    """Equal for two sources that are one design. Set only where the gate accepted it."""
    certificate: str
    """The id of a text, as `source` is. Set only for a design that is kept."""
    changed_lines: int
    readable: str
    """Likewise: what a model wrote, from which `moves` made `source`."""


class TrialRow(TypedDict):
    kind: Literal["trial"]
    id: int
    genome_id: str
    task_id: str
    seed: int
    purpose: Purpose
    outcome: Outcome
    metrics: dict[str, float]
    detail: str
    attempts: list[Attempt]
    cost_usd: float
    spent_cpu_s: float
    elapsed_s: float
    stuck: NotRequired[bool]
    """It is a `tool_error` for running past its deadline, and so is not tried again."""
    drawn: NotRequired[Mapping[str, Mapping[str, float]]]


class Interval(TypedDict):
    """A mean with its 95% interval."""

    mean: float
    low: float
    high: float


class Elite(TypedDict):
    genome_id: str
    cell: list[int]
    trials: int
    estimates: dict[str, Interval]
    """By objective, `solved` included."""


class ArchiveRow(TypedDict):
    kind: Literal["archive"]
    trial: int
    elites: list[Elite]
    coverage: float
    hypervolume: float
    qd_score: float


class DecisionRow(TypedDict):
    kind: Literal["decision"]
    trial: int
    subject: Subject
    challenger: str
    """A genome's id, or a router's."""
    champion: str
    verdict: Verdict
    objective: str
    evidence: dict[str, Any]
    """Has `pairs`, and `gains`: by objective, the challenger's value less the champion's."""
    reason: str


class RouterRow(TypedDict):
    """The routed policy from here on. One member means that it fell back to the champion."""

    kind: Literal["router"]
    trial: int
    members: list[str]
    choices: dict[str, str]
    rule: dict[str, Any] | None


class StepRow(TypedDict):
    """Closes the rows of one planning step, and orders the next trials."""

    kind: Literal["step"]
    seen: int
    """The step knew the results of the trials with ids below this; a search's knew no others."""
    orders: list[tuple[str, str, int, Purpose]]
    """Genome, task, seed and purpose. Trial ids count on from the step before."""
    memory: dict[str, Any]
    """What the planner changed in its own notes."""


class EndRow(TypedDict):
    """The run ended. Raising its limit lets it go on."""

    kind: Literal["end"]
    trial: int
    reason: str
    """The name of a limit, or a planner's own words."""
    elapsed_s: float


Row = (
    RunRow
    | LimitsRow
    | GenomeRow
    | ProposalRow
    | TrialRow
    | ArchiveRow
    | DecisionRow
    | RouterRow
    | StepRow
    | EndRow
)
