"""What a run came to, read from its journal alone."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoharness.errors import UsageError
from evoharness.runs.history import History, read_history
from evoharness.runs.suite import Genome, Task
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
        """The fields of `summary.json`, less the scores, which `analysis.scores` adds."""
        history, router = self.history, self.history.router
        return {
            "trials": len(history.trials),
            "unscored_trials": sum(not trial.values for trial in history.trials.values()),
            "genomes": len(history.genomes),
            "elites": len(history.elites),
            "promotions": self.promotions,
            "champion": self.champion,
            "champion_id": history.champion_id,
            "reason": self.reason,
            "router": {key: router[key] for key in ("members", "choices")} if router else None,
            "inert_genes": history.run["inert_genes"],
            "ended_by": history.end["reason"] if history.end else None,
            "cost_usd": history.cost_usd,
            "spent_cpu_s": history.spent_cpu_s,
            "elapsed_s": history.elapsed_s,
        }


def load(folder: Path) -> Summary:
    history = read_history(folder)
    if not history.genomes:
        raise UsageError(f"{folder} holds no run yet")
    return Summary(history)
