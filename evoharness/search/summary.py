"""What a run came to, read from its journal alone."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from evoharness.errors import UsageError
from evoharness.runs.history import History, read_history
from evoharness.runs.rows import UNSCORED
from evoharness.runs.suite import Genome, Task
from evoharness.search.guess import stored_guess
from evoharness.search.policy import Harnesses
from evoharness.search.router import in_force, members_of, policy_id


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

    @property
    def answer(self) -> dict[str, Any]:
        """The policy in force."""
        policy = in_force(self.history)
        promoted = [d for d in self.history.decisions if d["verdict"] == "promoted"]
        reason = promoted[-1]["reason"] if promoted else self.reason
        return {"policy": policy_id(policy), "members": members_of(policy), "reason": reason}

    @property
    def best_guess(self) -> dict[str, Any] | None:
        """With what its test would cost, if its trials cost what those like them did."""
        history = self.history
        if not (guess := stored_guess(history)):
            return None
        names = {*members_of(guess.policy), *members_of(in_force(history))}
        trials = [trial for trial in history.trials.values() if trial.values]
        trials = [trial for trial in trials if trial.order.genome_id in names] or trials
        return {
            "policy": guess.challenger,
            "members": {name: self.genome(name) for name in members_of(guess.policy)},
            "objective": guess.objective,
            "predicted_gain": guess.gain,
            "to_confirm": {
                "trials": 2 * guess.pairs,
                "cost_usd": 2 * guess.pairs * fmean(trial.cost_usd for trial in trials),
                "cpu_s": 2 * guess.pairs * fmean(trial.spent_cpu_s for trial in trials),
            },
        }

    def genome(self, name: str) -> Genome:
        return deepcopy(self.history.genomes[name]["genome"])

    def harnesses(self, *, confirmed: bool = True) -> Harnesses:
        """The answer, or the best guess if there is one."""
        guess = None if confirmed else stored_guess(self.history)
        policy = guess.policy if guess else in_force(self.history)
        genomes = {name: dict(self.genome(name)) for name in members_of(policy)}
        rule = None if isinstance(policy, str) else vars(policy)
        return Harnesses.model_validate({"genomes": genomes, "rule": rule})

    def route(self, task: Task, *, confirmed: bool = True) -> Genome:
        """The genome for any task, from its features."""
        return self.harnesses(confirmed=confirmed).route(task.features)

    def as_json(self) -> dict[str, Any]:
        """The fields of `summary.json`, less the scores, which `analysis.scores` adds."""
        history, router = self.history, self.history.router
        return {
            "answer": self.answer,
            "best_guess": self.best_guess,
            "trials": len(history.trials),
            "unscored_trials": sum(trial.outcome in UNSCORED for trial in history.trials.values()),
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
