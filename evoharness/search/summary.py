"""What a run came to, read from its journal alone."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoharness.errors import UsageError
from evoharness.runs.history import History, Trial
from evoharness.runs.journal import JOURNAL, replay
from evoharness.runs.rows import Elite
from evoharness.runs.suite import Genome, Task
from evoharness.search.estimates import intervals
from evoharness.search.router import Rule


@dataclass(frozen=True)
class Summary:
    history: History

    @property
    def champion(self) -> Genome:
        return self.genome(self.history.champion_id)

    @property
    def promotions(self) -> int:
        return self.history.promotions

    @property
    def elites(self) -> list[Elite]:
        return self.history.archive["elites"] if self.history.archive else []

    @property
    def reason(self) -> str:
        """Why the champion is the champion."""
        for decision in self.history.decisions[::-1]:
            if decision["subject"] == "genome" and decision["verdict"] == "promoted":
                return decision["reason"]
        return "No harness was confirmed to be better than the seed."

    def genome(self, name: str) -> Genome:
        return deepcopy(self.history.genomes[name]["genome"])

    def route(self, task: Task) -> Genome:
        """The genome for any task, from its features; the champion if no router was confirmed."""
        rule = self.history.router["rule"] if self.history.router else None
        return self.genome(Rule(**rule).choose(task.features)) if rule else self.champion

    def as_json(self) -> dict[str, Any]:
        history = self.history
        trials = [history.trials[index] for index in sorted(history.trials)]
        held_out = [trial for trial in trials if trial.order.purpose == "held_out"]
        searched = [trial for trial in trials if trial.order.purpose != "held_out"]
        return {
            "trials": len(trials),
            "unscored_trials": sum(not trial.values for trial in trials),
            "genomes": len(history.genomes),
            "elites": len(self.elites),
            "promotions": self.promotions,
            "champion": self.champion,
            "champion_id": history.champion_id,
            "reason": self.reason,
            "router": {k: history.router[k] for k in ("members", "choices")}
            if history.router
            else None,
            "results": self._results(searched, len(history.task_ids("search", "validation"))),
            "held_out": self._results(held_out, len(history.task_ids("held_out")))
            if held_out
            else None,
            "inert_genes": history.run["inert_genes"],
            "ended_by": history.end["reason"] if history.end else None,
            "cost_usd": history.cost_usd,
            "spent_cpu_s": history.spent_cpu_s,
            "elapsed_s": history.elapsed_s,
        }

    def _results(self, trials: list[Trial], tasks: int) -> dict[str, Any]:
        """The champion, the routed policy and the union: three numbers, never merged."""
        history = self.history
        scored = [trial for trial in trials if trial.values]
        return {
            "tasks": tasks,
            "seed": _figures(scored, lambda _: history.run["seed_genome_id"]),
            "champion": _figures(scored, lambda _: history.champion_id),
            "routed": _figures(scored, history.routed_id),
            "union": {
                "trials": len(scored),
                "genomes": len({trial.order.genome_id for trial in scored}),
                "tasks_solved": _tasks_solved(scored),
            },
        }


def load(folder: Path) -> Summary:
    """Read a finished or running run. It takes no lock and writes nothing."""
    history = History()
    replay(folder / JOURNAL, history.apply)
    if not history.genomes:
        raise UsageError(f"{folder} holds no run yet")
    return Summary(history)


def _figures(trials: list[Trial], policy: Callable[[str], str]) -> dict[str, Any]:
    own = [trial for trial in trials if trial.order.genome_id == policy(trial.order.task_id)]
    # Search trials chose the policy and so flatter it. They count only if there are no others.
    fresh = [trial for trial in own if trial.order.purpose != "search"]
    counted = fresh or own
    return {
        "trials": len(counted),
        "fresh": bool(fresh),
        "tasks_solved": _tasks_solved(counted),
        "estimates": intervals(counted),
    }


def _tasks_solved(trials: list[Trial]) -> int:
    return len({trial.order.task_id for trial in trials if trial.outcome == "passed"})
