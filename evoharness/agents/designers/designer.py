"""The one interface between the design loop and whatever agent rewrites the design."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from evoharness.eda_flow.judge import Judge, Judged
from evoharness.runs.suite import Genome

UNDO = "undo"
"""The family of an attempt to do with fewer changes, at no less than the brief's target clock."""


@dataclass(frozen=True)
class Lesson:
    """What one attempt taught."""

    family: str
    goal: str
    moves: tuple[str, ...]
    effect: Literal["helped", "no faster", "refused", "not proved", "nothing new"]
    message: str
    """The change in fmax and in area, or why there is none."""


@dataclass(frozen=True)
class Brief:
    """What one attempt starts from. The agent may use only what its genome lets it see."""

    judge: Judge
    target_mhz: float
    start: Judged
    best: Judged
    moves: tuple[str, ...]
    """`Submission.moves` of the best design; empty while that is the start."""
    family: str
    """The fix family drawn for this attempt by the genome's weights."""
    lessons: Sequence[Lesson]
    """Those that the agent may see. In a scored trial, as many as the genome's `lessons`."""
    seed: int
    """Of this attempt. The same genome, brief and seed make the same request."""
    max_area_um2: float | None = None
    """A larger design is not kept."""
    cpu_left_s: float = math.inf
    """Its part of what the run's limit leaves. Past that, the rewriter starts nothing new."""
    readable: str = ""
    """`Submission.readable` of the best design."""


@dataclass(frozen=True)
class Submission:
    outcome: Literal["submitted", "exhausted", "timeout", "malformed", "inactive", "provider_error"]
    """`exhausted`: the agent found nothing to submit."""
    source: str = ""
    goal: str = ""
    diagnosis: str = ""
    """The agent's account of the bottleneck, or the cause when nothing was submitted."""
    moves: tuple[str, ...] = ()
    """The rewrites that lead to `source`: from `readable` if there is one, else from the start."""
    readable: str = ""
    """What a model wrote, before any moves and any guard."""
    cost_usd: float = 0.0
    transcript: str = ""
    activation: str = ""
    """The stored proof that each gene reached the agent."""
    certificate: str = ""
    """What helps the gate to prove `source`. Only the gate reads it."""


class Designer(Protocol):
    """Picklable, and keeps nothing between attempts. May raise `StopRun` and `ToolError`."""

    @property
    def inert_genes(self) -> frozenset[str]:
        """Dotted names of the genes, or `gene.value` of the choices, that change nothing here."""

    def submit(self, genome: Genome, brief: Brief) -> Submission: ...
