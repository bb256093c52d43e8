"""What the journal's rows add up to. A live run and a resumed one build it in the same way."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from evoharness.errors import UsageError
from evoharness.runs import rows
from evoharness.runs.journal import JOURNAL, replay
from evoharness.runs.suite import SOLVED, Outcome, Split

Drawn = tuple[tuple[str, str, float], ...]
"""A gene, one of its options, and the share in which that came up."""


class Order(NamedTuple):
    """A trial to run. A retry is the same order again."""

    genome_id: str
    task_id: str
    seed: int
    purpose: rows.Purpose


@dataclass(frozen=True, slots=True)
class Trial:
    """A finished order. Its attempts stay on disk, at `offset`."""

    order: Order
    outcome: Outcome
    values: Mapping[str, float]
    """By objective; empty unless the trial is scored."""
    cost_usd: float
    spent_cpu_s: float
    offset: int
    stuck: bool = False
    designs: tuple[str, ...] | None = None
    """The id of each that it made; None in a suite that makes none."""
    drawn: Drawn = ()
    gains: tuple[tuple[str, float], ...] = ()
    """The design and the clock of each attempt that improved one."""


class History:
    run: rows.RunRow

    def __init__(self) -> None:
        self.config: dict[str, Any] = {}
        """The settings with which the run last started or resumed."""
        self.limits: dict[str, Any] | None = None
        """Those that end the run."""
        self.genomes: dict[str, rows.GenomeRow] = {}
        self.proposals: dict[str, rows.ProposalRow] = {}
        self.decisions: list[rows.DecisionRow] = []
        self.archive: rows.ArchiveRow | None = None
        self.router: rows.RouterRow | None = None
        self.end: rows.EndRow | None = None
        self.champion_id = ""
        self.promotions = 0
        self.memory: dict[str, Any] = {}
        self.orders: list[Order] = []
        self.trial_ids: dict[Order, list[int]] = {}
        self.trials: dict[int, Trial] = {}
        self.by_genome: dict[str, list[int]] = defaultdict(list)
        """The ids of each genome's orders, rising."""
        self.bases: dict[Order, int] = {}
        """For each `improve` order, the trial that made the design from which it starts."""
        self.unbroken = 0
        """Every trial with an id below this has finished."""
        self.seen = 0
        """How many trials the last step knew of."""
        self.finished_at_s: list[float] = []
        self.elapsed_s = 0.0
        self.cost_usd = 0.0
        self.spent_cpu_s = 0.0

    @property
    def started(self) -> bool:
        return bool(self.champion_id)

    @property
    def elites(self) -> list[rows.Elite]:
        return self.archive["elites"] if self.archive else []

    @property
    def elite_ids(self) -> list[str]:
        return [elite["genome_id"] for elite in self.elites]

    def task_ids(self, *splits: Split) -> list[str]:
        return [task["id"] for task in self.run["tasks"] if task["split"] in splits]

    def routed_id(self, task_id: str) -> str:
        """The genome that the routed policy gives one of the run's own tasks."""
        return self.router["choices"][task_id] if self.router else self.champion_id

    def base_of(self, trial_id: int) -> int | None:
        """The trial that made the design from which this one started, if any did."""
        return self.bases.get(self.orders[trial_id])

    def apply(self, row: rows.Row, offset: int) -> None:
        if row["kind"] == "trial":
            self._finish(row, offset)
        elif row["kind"] == "genome":
            self.genomes[row["id"]] = row
        elif row["kind"] == "step":
            self.seen = row["seen"]
            self.memory = self.memory | row["memory"]
            for order in map(Order._make, row["orders"]):
                self.trial_ids.setdefault(order, []).append(len(self.orders))
                self.by_genome[order.genome_id].append(len(self.orders))
                self.orders.append(order)
                if order.purpose == "improve":
                    self.bases.setdefault(order, self.memory["improves"])
        elif row["kind"] == "archive":
            self.archive = row
        elif row["kind"] == "proposal":
            self.proposals[row["key"]] = row
            self.cost_usd += row["cost_usd"]
        elif row["kind"] == "decision":
            self.decisions.append(row)
            self.promotions += row["verdict"] == "promoted"
            if row["subject"] == "genome" and row["verdict"] == "promoted":
                self.champion_id = row["challenger"]
        elif row["kind"] == "router":
            self.router = row if row["rule"] else None
        elif row["kind"] == "limits":
            self.limits, self.end = run_limits(row["limits"]), None
            self.config |= row.get("config", {}) | {"limits": row["limits"]}
        elif row["kind"] == "end":
            self.end, self.elapsed_s = row, row["elapsed_s"]
        elif row["kind"] == "run":
            self.run, self.champion_id = row, row["seed_genome_id"]
            self.config = dict(row["config"])

    def _finish(self, row: rows.TrialRow, offset: int) -> None:
        values = {}
        if row["outcome"] in rows.SCORED and row["purpose"] != "improve":
            reported = row["metrics"] | {SOLVED: float(row["outcome"] == "passed")}
            values = {o["name"]: reported[o["name"]] for o in self.run["objectives"]}
        self.trials[row["id"]] = Trial(
            self.orders[row["id"]],
            row["outcome"],
            values,
            row["cost_usd"],
            row["spent_cpu_s"],
            offset,
            row.get("stuck", False),
            _designs(row["attempts"]),
            tuple(
                (gene, option, share)
                for gene, shares in row.get("drawn", {}).items()
                for option, share in sorted(shares.items())
            ),
            _gains(row["attempts"]),
        )
        while self.unbroken in self.trials:
            self.unbroken += 1
        self.elapsed_s = row["elapsed_s"]
        self.finished_at_s.append(row["elapsed_s"])
        self.cost_usd += row["cost_usd"]
        self.spent_cpu_s += row["spent_cpu_s"]


def _designs(attempts: list[rows.Attempt]) -> tuple[str, ...] | None:
    if not any("design" in attempt and "family" in attempt for attempt in attempts):
        return None
    return tuple(str(attempt.get("design_id") or attempt.get("source", "")) for attempt in attempts)


def _gains(attempts: list[rows.Attempt]) -> tuple[tuple[str, float], ...]:
    improved = (one for one in attempts if one.get("improved") and "design" in one)
    return tuple((one["design"], one["fmax_mhz"]) for one in improved if "fmax_mhz" in one)


def run_limits(limits: Mapping[str, Any]) -> dict[str, Any]:
    """Without the deadline of one trial, a change of which is no reason to search on."""
    return {name: value for name, value in limits.items() if name != "trial_minutes"}


def read_history(folder: Path, kind: type[History] = History) -> History:
    """Of a finished or running run. It takes no lock and writes nothing."""
    history = kind()
    for row, place in replay(folder / JOURNAL):
        history.apply(row, place.start)
    if not history.started:
        raise UsageError(f"{folder} holds no run yet: start it again")
    return history
