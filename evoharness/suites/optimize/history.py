"""What `optimize` writes in the journal, and what those rows add up to.

Each attempt is journaled as a trial of its own, which passes if it beats the design that it
started from. A *round* is the attempts until the plateau rule fires.
"""

from collections.abc import Mapping
from typing import Any, TypedDict, cast, get_args

from evoharness.errors import UsageError
from evoharness.runs.header import run_row
from evoharness.runs.history import History, Order
from evoharness.runs.rows import OPTIMIZE, UNSCORED, Attempt, LimitsRow, Row, RunRow, StepRow
from evoharness.runs.suite import SOLVED, Genome, Outcome, Result, Task
from evoharness.search.genome.space import genome_id
from evoharness.search.step import Candidate
from evoharness.suites.timing.plateau import plateau


class Round(TypedDict):
    genome_id: str
    """Of its first attempt."""
    features: dict[str, float]
    """Of the best design, from which the router picked the genome."""
    start_mhz: float


class Assignment(TypedDict):
    """Fixes what an attempt is given, so that a resumed one makes the same request."""

    base: int | None
    """The trial that made the design to start from; None for the original."""
    family: str
    known: int
    """It has the lessons of this many attempts: the first to end."""


class OptimizeHistory(History):
    def __init__(self) -> None:
        super().__init__()
        self.rounds: list[Round] = []
        self.assignments: list[Assignment] = []
        self.attempts: dict[int, Attempt] = {}
        """By trial id, in the order in which they ended."""
        self.plateaued = True
        self._round_mhz: list[float | None] = []

    def apply(self, row: Row, offset: int) -> None:
        if row["kind"] == "run" and row["config"].get("experiment") != OPTIMIZE:
            raise UsageError("That folder holds a search. Choose another --out.")
        super().apply(row, offset)
        if row["kind"] == "step" and "round" in row["memory"]:
            self.rounds.append(row["memory"]["round"])
            self.plateaued, self._round_mhz = False, []
        elif row["kind"] == "step" and row["orders"]:
            self.assignments.append(row["memory"]["assignment"])
        elif row["kind"] == "trial":
            # A worker that was lost has left no record.
            [attempt] = row["attempts"] or [Attempt(outcome=row["outcome"])]
            self.attempts[row["id"]] = attempt
            if row["outcome"] not in UNSCORED:
                self._round_mhz.append(attempt.get("fmax_mhz"))
                self.plateaued |= plateau(self.rounds[-1]["start_mhz"], self._round_mhz) is not None

    def base_of(self, trial_id: int) -> int | None:
        return self.assignments[trial_id]["base"]

    def genome_of(self, trial_id: int) -> Genome:
        return self.genomes[self.orders[trial_id].genome_id]["genome"]

    def tried(self, trial_id: int) -> bool:
        """Whether a design was tried. An outage or an empty hand teaches nothing."""
        return self.attempts[trial_id]["outcome"] not in {*UNSCORED, "exhausted"}

    def settings_rows(self, config: dict[str, Any], seed_genome: Genome) -> list[Row]:
        """For each start and each resume."""
        limits = LimitsRow(
            kind="limits", trial=len(self.trials), limits=config["limits"], config=config
        )
        return [*self._genome_rows(seed_genome, "seed"), self._step_row(), limits]

    def round_rows(self, genome: Genome, features: dict[str, float], mhz: float) -> list[Row]:
        begun = Round(genome_id=genome_id(genome), features=features, start_mhz=mhz)
        new = self._genome_rows(genome, "router", self.champion_id)
        return [*new, self._step_row(round=begun)]

    def order_rows(self, assignment: Assignment, seed: int, genome: Genome) -> list[Row]:
        order = Order(genome_id(genome), self.task_ids("search")[0], seed, "search")
        new = self._genome_rows(genome, "router", self.champion_id)
        return [*new, self._step_row(order, assignment=assignment)]

    def _step_row(self, *orders: Order, **memory: Round | Assignment) -> StepRow:
        return StepRow(kind="step", seen=self.unbroken, orders=list(orders), memory=memory)

    def _genome_rows(self, genome: Genome, emitter: str, *parents: str) -> list[Row]:
        row = Candidate(genome, emitter, parents, "it suits the best design so far").row(
            (), len(self.trials)
        )
        return [] if row["id"] in self.genomes else [row]


def header(
    config: Mapping[str, Any], tools: Mapping[str, str], design: str, seed_genome: Genome
) -> RunRow:
    config, maximized = {**config, "experiment": OPTIMIZE}, {SOLVED: True, "cpu_s": False}
    return run_row(config, tools, [Task(design)], genome_id(seed_genome), maximized)


def as_result(attempt: Attempt, spent_cpu_s: float) -> Result:
    outcome = "passed" if attempt["improved"] else "failed"
    if attempt["outcome"] in get_args(Outcome):
        outcome = attempt["outcome"]
    return Result(
        cast(Outcome, outcome),
        {"cpu_s": attempt["cpu_s"]},
        attempt["reason"],
        [attempt],
        cost_usd=attempt["cost_usd"],
        spent_cpu_s=spent_cpu_s,
    )
