"""One planning step: what it may know, and the rows and orders that it makes.

A step is a pure function of the journal's first `seen` trials. So a resumed run equals an unbroken
one, and no decision depends on which trial ended first.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar, cast

from pydantic import BaseModel, Field

from evoharness.runs.history import History, Order, Trial
from evoharness.runs.limits import Allowance
from evoharness.runs.rows import GenomeRow, Row, StepRow
from evoharness.runs.suite import Genome
from evoharness.search.genome.space import Cell, Space, genome_id

S = TypeVar("S", bound=BaseModel)


class CommonState(BaseModel):
    """The state that every strategy has. See `Step.state`."""

    last_snapshot: int = Field(default=0, alias="reviewed")
    """Trials seen at the archive's last snapshot; 0 makes the next one due."""
    proposals_asked: int = Field(default=0, alias="asked")
    ended_under: dict[str, Any] | None = Field(default=None, alias="ending")
    """The limits under which the search ended, leaving only held-out trials."""
    stalled: tuple[dict[str, Any] | None, int] | None = None
    """Once no new design comes: the limits then in force, and the trial at which to end."""


@dataclass(frozen=True)
class Candidate:
    """A genome and where it came from."""

    genome: Genome
    emitter: str
    parents: tuple[str, ...] = ()
    trigger: str = ""
    rationale: str = ""
    cost_usd: float = 0.0

    def row(self, cell: Cell, trial: int) -> GenomeRow:
        return GenomeRow(
            kind="genome",
            id=genome_id(self.genome),
            genome=dict(self.genome),
            parents=list(self.parents),
            emitter=self.emitter,
            trigger=self.trigger,
            rationale=self.rationale,
            cell=list(cell),
            trial=trial,
            cost_usd=self.cost_usd,
        )


def derive_seed(*names: object) -> int:
    """A random seed, below 2**31 so that every library and tool takes it."""
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:4]) >> 1


@dataclass
class Step:
    history: History
    space: Space
    run_seed: int
    seen: int
    allowance: Allowance
    batch: int
    """How many trials to order, where there is a choice."""
    held_back: int = 0
    closing: bool = False
    """A limit has ended the run: no result is still to come."""
    finished: str = ""
    """Why the strategy will order nothing more, whatever the limits."""
    rows: list[Row] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rng = Random(derive_seed(self.run_seed, self.seen, len(self.history.orders)))
        self._genomes: dict[str, GenomeRow] = {}
        self._states: dict[type[BaseModel], BaseModel] = {}
        self.common = self.state(CommonState)

    @property
    def room(self) -> int:
        """How many more trials may be ordered, in this step and all later ones."""
        return max(0, self.allowance.left - self.held_back - len(self.orders))

    @property
    def ordered(self) -> int:
        return len(self.history.orders) + len(self.orders)

    @property
    def all_seen(self) -> bool:
        return self.seen == self.ordered

    def state(self, model: type[S]) -> S:
        """The state that earlier steps left. Assigning a field journals it, under its alias."""
        if model not in self._states:
            self._states[model] = model.model_validate(self.history.memory)
            self._states[model].model_fields_set.clear()
        return cast(S, self._states[model])

    def genome(self, name: str) -> Genome:
        return (self._genomes.get(name) or self.history.genomes[name])["genome"]

    def knows(self, name: str) -> bool:
        return name in self._genomes or name in self.history.genomes

    def enrol(self, candidate: Candidate) -> str:
        """Return the genome's id, recording it if it is new."""
        name = genome_id(candidate.genome)
        if not self.knows(name):
            self._genomes[name] = candidate.row(self.space.cell(candidate.genome), self.seen)
            self.rows.append(self._genomes[name])
        return name

    def search(self, name: str, task_id: str) -> Order:
        """Order a search trial, with a random seed of its own."""
        self.orders.append(Order(name, task_id, derive_seed(self.run_seed, self.ordered), "search"))
        return self.orders[-1]

    def missing(self, orders: Sequence[Order]) -> list[Order]:
        """Those not yet ordered, each once."""
        earlier, placed = self.history.trial_ids, set(self.orders)
        return [o for o in dict.fromkeys(orders) if o not in earlier and o not in placed]

    def result(self, order: Order) -> Trial | None:
        """How an order ended; None while it, or its retry, has yet to be seen."""
        ids = self.history.trial_ids.get(order)
        if not ids or ids[-1] >= self.seen:
            return None
        trial = self.history.trials[ids[-1]]
        return trial if trial.values or order not in self.orders else None

    def trials(self, start: int = 0) -> Iterator[Trial]:
        return (self.history.trials[index] for index in range(max(start, 0), self.seen))

    def trials_of(self, name: str) -> list[Trial]:
        """One genome's trials, less those on held-out tasks and those that only improve."""
        ids = self.history.by_genome.get(name, ())
        trials = (self.history.trials[index] for index in ids if index < self.seen)
        return [trial for trial in trials if trial.order.purpose not in ("held_out", "improve")]

    def ranked_elites(self) -> list[str]:
        """Best first, by the first objective."""
        first, objective = next(iter(self.space.objectives.items()))
        means = {e["genome_id"]: e["estimates"][first]["mean"] for e in self.history.elites}
        return sorted(means, key=lambda name: -objective.sign * means[name])

    def finish(self) -> list[Row]:
        """The rows to journal; none if the step can only wait for results."""
        memory: dict[str, Any] = {}
        for state in self._states.values():
            memory |= state.model_dump(mode="json", by_alias=True, exclude_unset=True)
        if not (self.rows or self.orders or memory):
            return []
        step = StepRow(kind="step", seen=self.seen, orders=list(self.orders), memory=memory)
        return [*self.rows, step]
