"""Divides the trial limit between search and confirmation, and chooses what to test.

A small further gain takes far more trials to prove than the whole gain over the seed genome. So a
test is made early only where that costs little, or where the end of the run cannot be foreseen.
"""

import math

from evoharness.search.confirmation.power import Lineup, PowerAnalysis
from evoharness.search.confirmation.sequential_test import (
    FEWEST_PAIRS,
    RECHECK_PAIRS,
    Challenge,
    alpha_left,
)
from evoharness.search.router import Rule, policy_id
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step
from evoharness.search.surrogate.posterior import Posterior

LARGEST_SHARE = 0.5
"""Of the limit, for one round of confirmation."""
GROWTH = 0.35
"""The gain that a search finds grows about as this power of its trials."""
FINAL_STAKE, EARLY_STAKE, LONG_SHOT_STAKE = 0.8, 0.3, 0.35
SURE = 0.98
"""The power past which more pairs would buy less than rechecks do."""
LONG_SHOT = 0.15
"""A test with less power is made only last and at a small stake, since it would mostly waste alpha.

The last trials can buy nothing else, and a surrogate with little data often underrates a gain.
"""
WELL_INFORMED = 200
"""Trials before the surrogate's estimate of a test's power is trusted in full."""


def least_pairs(tasks: int, total: int, settings: SearchSettings) -> int:
    """The pairs before the first look, in a run of `total` trials."""
    full = settings.trials_per_task * tasks
    return max(FEWEST_PAIRS, min(full, int(LARGEST_SHARE * total / 2)))


class Allocation:
    def __init__(self, step: Step, settings: SearchSettings) -> None:
        self.step, self.settings = step, settings
        self._total = step.ordered + step.room
        self._tasks = len(step.history.task_ids("search", "validation"))
        self._least = least_pairs(self._tasks, self._total, settings)
        self._spare = min(4 * RECHECK_PAIRS, self._total // 12)
        """Trials for rechecking the tasks that seem to be over their budget."""

    def final_lineup(self, analysis: PowerAnalysis) -> Lineup | None:
        """The best use of the end of the limit."""
        step, room = self.step, self.step.room
        if not step.allowance.exact and not step.history.decisions:
            # The room is an estimate, so the first test is started even if it may be cut short.
            room = max(room, 2 * self._least)
        most = min(room, max(LARGEST_SHARE * self._total + self._spare, 2 * FEWEST_PAIRS))
        lineups = self._lineups(analysis, most, FINAL_STAKE, GROWTH * analysis.unsettled)
        if likely := [lineup for lineup in lineups if not self._long_shot(lineup)]:
            return max(likely, key=lambda lineup: lineup.value)
        # With only long shots in sight, the search needs every trial that it can have.
        return min(lineups, key=lambda lineup: (lineup.trials, -lineup.value), default=None)

    def trials_needed(self, lineup: Lineup | None = None) -> int:
        """The trials that a lineup takes; with none, that the smallest would."""
        return (lineup.trials if lineup else 2 * self._least) + self._spare

    def reserve(self, needed: int | None) -> int:
        """The room at which to stop searching."""
        if not self.settings.confirmation:
            return 0
        needed = self.trials_needed() if needed is None else needed
        return needed if self.step.allowance.exact else int(min(1.5 * needed, 0.6 * self._total))

    def early_lineup(self, analysis: PowerAnalysis, posterior: Posterior) -> Lineup | None:
        step = self.step
        confirming = sum(order.purpose == "confirm" for order in step.history.orders)
        if confirming > step.ordered / 4:
            return None
        most = min(step.room / 3, max(step.ordered / 2, 3 * self._least + self._spare))
        sure = [p for p in self._lineups(analysis, most, EARLY_STAKE, 0.0) if p.power >= 0.9]
        if not sure:
            return None
        best = max(lineup.value for lineup in sure)
        lineup = min((p for p in sure if p.value >= 0.9 * best), key=lambda p: p.trials)
        weights = posterior.weights.items()
        noise = sum(w * math.sqrt(posterior.process(name).kernel.noise) for name, w in weights)
        unprovable = 3 * noise * math.sqrt(2 / max(self._least, self._total / 20))
        unforeseen = not step.allowance.exact and step.allowance.used >= 0.25
        # On fewer trials than the test would take, the surrogate may have fitted the noise itself.
        cheap = unprovable <= 0.15 * lineup.gain and step.seen >= 2 * self._least
        return lineup if unforeseen or cheap else None

    def challenges(self, lineup: Lineup, *, final: bool) -> list[Challenge]:
        step = self.step
        least, most = self._least, 2 * lineup.pairs
        if not step.allowance.exact:
            # Trials may yet turn out cheap. If not, the limit cuts the test short.
            least = max(least, self.settings.trials_per_task * self._tasks)
            most = max(most, 2 * least)
        elif final:
            # Rechecks follow only a proof, so a test in doubt does better with more pairs.
            spare = self._spare if lineup.power > SURE else 0
            most = max(least, (step.room - spare) // lineup.arms)
        stake = LONG_SHOT_STAKE if self._long_shot(lineup) else FINAL_STAKE
        return [
            Challenge(
                challenger=policy_id(policy),
                rule=policy if isinstance(policy, Rule) else None,
                objective=objective,
                stake=stake if final else EARLY_STAKE,
                least_pairs=least,
                most_pairs=most,
                epoch=step.ordered,
            )
            for policy, objective in lineup.entries
        ]

    def _long_shot(self, lineup: Lineup) -> bool:
        return lineup.power < LONG_SHOT * min(self.step.seen / WELL_INFORMED, 1)

    def _lineups(
        self, analysis: PowerAnalysis, most: float, stake: float, exponent: float
    ) -> list[Lineup]:
        """Each lineup at each size up to `most` trials. Gains grow as search trials ** exponent."""
        step = self.step
        alpha = alpha_left(step.history, self.settings.alpha)
        lineups: list[Lineup] = []
        for arms in (2, 3):
            pairs = self._least
            while arms * pairs <= most - (self._spare if pairs > self._least else 0):
                searched = max(self._total - arms * pairs - self._spare, step.ordered)
                growth = (searched / step.ordered) ** exponent
                found = analysis.lineups(pairs, alpha, stake, growth)
                lineups += [lineup for lineup in found if lineup.arms == arms]
                pairs += max(2, pairs // 8)
        return [lineup for lineup in lineups if lineup.value > 0]
