"""When to stop searching and confirm.

A promotion raises the bar for the next: a small further gain costs far more trials to prove than
the whole gain over the seed would have. So an early promotion is made only where that costs
little, or where the end of the run cannot be foreseen.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evoharness.search.confirmation.power import Options, Plan, Terms
from evoharness.search.confirmation.sequential_test import (
    FEWEST_PAIRS,
    RECHECK_PAIRS,
    Challenge,
    alpha_left,
)
from evoharness.search.router import Rule
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step
from evoharness.search.surrogate.posterior import Beliefs

LARGEST_SHARE = 0.5
"""Of the limit, for one round of confirmation."""
GROWTH = 0.35
"""The gain that a search finds grows about as this power of its trials."""
FINAL_STAKE, EARLY_STAKE, LONG_SHOT_STAKE = 0.8, 0.3, 0.35
SURE = 0.98
"""The power past which more pairs would buy less than rechecks do."""
LONG_SHOT = 0.15
"""A test with less power than this would mostly spend the run's stock of error on luck.

It is made all the same, at a small stake: the last trials can buy nothing else, and a surrogate
that has seen little often underrates a real gain.
"""
WELL_INFORMED = 200
"""Trials before the surrogate's doubt about a challenger counts in full against testing it."""


def least_pairs(tasks: int, total: int, settings: SearchSettings) -> int:
    """The pairs before the first look, in a run of `total` trials."""
    full = settings.trials_per_task * tasks
    return max(FEWEST_PAIRS, min(full, int(LARGEST_SHARE * total / 2)))


@dataclass(frozen=True)
class Schedule:
    step: Step
    settings: SearchSettings

    @property
    def _total(self) -> int:
        return self.step.ordered + self.step.room

    @property
    def _tasks(self) -> int:
        return len(self.step.history.task_ids("search", "validation"))

    @property
    def _least(self) -> int:
        return least_pairs(self._tasks, self._total, self.settings)

    @property
    def _spare(self) -> int:
        """Trials for rechecking the tasks that seem to be over their budget."""
        return min(4 * RECHECK_PAIRS, self._total // 12)

    def final_plan(self, options: Options) -> Plan | None:
        """The best use of the end of the limit."""
        step = self.step
        room = step.room
        if not step.allowance.exact and not step.history.decisions:
            # The room is only an estimate, so the first test is rather cut short than forgone.
            room = max(room, 2 * self._least)
        most = min(room, max(LARGEST_SHARE * self._total + self._spare, 2 * FEWEST_PAIRS))
        plans = self._plans(options, most, FINAL_STAKE, GROWTH * options.unsettled)
        if likely := [plan for plan in plans if not self._long_shot(plan)]:
            return max(likely, key=lambda plan: plan.value)
        # With only long shots in sight, the search needs every trial that it can have.
        return min(plans, key=lambda plan: (plan.arms * plan.pairs, -plan.value), default=None)

    def need(self, plan: Plan | None = None) -> int:
        """The trials that a plan takes; with none, that the smallest would."""
        return (plan.arms * plan.pairs if plan else 2 * self._least) + self._spare

    def reserve(self, need: int) -> int:
        """The room at which to stop searching."""
        return need if self.step.allowance.exact else int(min(1.5 * need, 0.6 * self._total))

    def early_plan(self, options: Options, beliefs: Beliefs) -> Plan | None:
        step = self.step
        confirming = sum(order.purpose == "confirm" for order in step.history.orders)
        if confirming > step.ordered / 4:
            return None
        most = min(step.room / 3, max(step.ordered / 2, 3 * self._least + self._spare))
        sure = [p for p in self._plans(options, most, EARLY_STAKE, 0.0) if p.power >= 0.9]
        if not sure:
            return None
        best = max(plan.value for plan in sure)
        plan = min((p for p in sure if p.value >= 0.9 * best), key=lambda p: p.arms * p.pairs)
        noise = sum(w * math.sqrt(beliefs.kernel(n).noise) for n, w in beliefs.weights.items())
        unprovable = 3 * noise * math.sqrt(2 / max(self._least, self._total / 20))
        unforeseen = not step.allowance.exact and step.allowance.used >= 0.25
        # On fewer trials than the test would take, the surrogate may have fitted the noise itself.
        cheap = unprovable <= 0.15 * plan.gain and step.seen >= 2 * self._least
        return plan if unforeseen or cheap else None

    def challenges(self, plan: Plan, *, final: bool) -> list[Challenge]:
        step = self.step
        least, most = self._least, 2 * plan.pairs
        if not step.allowance.exact:
            # Trials may yet turn out cheap. If not, the limit cuts the test short.
            least = max(least, self.settings.trials_per_task * self._tasks)
            most = max(most, 2 * least)
        elif final:
            # Rechecks follow only a proof, so a test in doubt does better with more pairs.
            spare = self._spare if plan.power > SURE else 0
            most = max(least, (step.room - spare) // plan.arms)
        stake = LONG_SHOT_STAKE if self._long_shot(plan) else FINAL_STAKE
        return [
            Challenge(
                challenger=policy.id if isinstance(policy, Rule) else policy,
                rule=vars(policy) if isinstance(policy, Rule) else None,
                objective=objective,
                stake=stake if final else EARLY_STAKE,
                least_pairs=least,
                most_pairs=most,
                epoch=step.ordered,
            )
            for policy, objective in plan.entries
        ]

    def _long_shot(self, plan: Plan) -> bool:
        return plan.power < LONG_SHOT * min(self.step.seen / WELL_INFORMED, 1)

    def _plans(
        self, options: Options, most: float, stake: float, exponent: float
    ) -> Sequence[Plan]:
        step = self.step
        alpha = alpha_left(step.history, self.settings.alpha)
        plans: list[Plan] = []
        for arms in (2, 3):
            pairs = self._least
            while arms * pairs <= most - (self._spare if pairs > self._least else 0):
                searched = max(self._total - arms * pairs - self._spare, step.ordered)
                growth = (searched / step.ordered) ** exponent
                plans += (
                    p for p in options.plans(Terms(pairs, alpha, stake, growth)) if p.arms == arms
                )
                pairs += max(2, pairs // 8)
        return [plan for plan in plans if plan.value > 0]
