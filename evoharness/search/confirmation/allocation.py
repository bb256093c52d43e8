"""Divides the trial limit between search and confirmation, and chooses what to test.

A small further gain takes far more trials to prove than the whole gain over the seed genome. So a
test is made early only where that costs little, or where the end of the run cannot be foreseen.
"""

import math

from evoharness.search.confirmation.power import Entry, PowerAnalysis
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

LARGEST_SHARE = 0.8
"""Of the limit, for one test."""
GROWTH = 0.35
"""The gain that a search finds grows about as this power of its trials."""
FINAL_STAKE, EARLY_STAKE = 0.8, 0.3
SURE = 0.98
"""The power past which more pairs would buy less than rechecks do."""
REAL_CHANCE = 0.15
"""A test needs this much power, and 0.6 of the share of the limit that it takes.

Otherwise its trials do more for the best guess.
"""


def least_pairs(tasks: int, total: int, settings: SearchSettings) -> int:
    """The pairs before the first look, in a run of `total` trials."""
    full = settings.trials_per_task * tasks
    return max(FEWEST_PAIRS, min(full, total // 4))


class Allocation:
    def __init__(self, step: Step, settings: SearchSettings) -> None:
        self.step, self.settings = step, settings
        self._total = step.ordered + step.room
        self._tasks = len(step.history.task_ids("search", "validation"))
        self._least = least_pairs(self._tasks, self._total, settings)
        self._spare = min(4 * RECHECK_PAIRS, self._total // 12)
        """Trials for rechecking the tasks that seem to be over their budget."""

    def final_entry(self, analysis: PowerAnalysis) -> Entry | None:
        """The best use of the end of the limit, if that is a test."""
        step, room = self.step, self.step.room
        may_fit = step.allowance.limit == "minutes" or room >= FEWEST_PAIRS
        if may_fit and not (step.allowance.exact or step.history.decisions):
            # The room is only a guess, so the first test starts even if it may be cut short.
            room = max(room, 2 * self._least)
        most = min(room, max(LARGEST_SHARE * self._total, 2 * FEWEST_PAIRS))
        now = self._entries(analysis, most, FINAL_STAKE, 0.0)
        unsettled = max(now, key=lambda entry: entry.value).unsettled if now else 1.0
        entries = self._entries(analysis, most, FINAL_STAKE, GROWTH * unsettled)
        likely = [e for e in entries if e.power >= max(REAL_CHANCE, 0.6 * e.trials / self._total)]
        return max(likely, key=lambda entry: entry.value, default=None)

    def trials_needed(self, entry: Entry | None = None) -> int:
        """The trials that an entry takes; with none, that the smallest would."""
        return (entry.trials if entry else 2 * self._least) + self._spare

    def reserve(self, needed: int | None) -> int:
        """The room at which to stop searching."""
        if not self.settings.confirmation:
            return 0
        needed = self.trials_needed() if needed is None else needed
        return needed if self.step.allowance.exact else int(min(1.5 * needed, 0.6 * self._total))

    def early_entry(self, analysis: PowerAnalysis, posterior: Posterior) -> Entry | None:
        step = self.step
        confirming = sum(order.purpose == "confirm" for order in step.history.orders)
        if confirming > step.ordered / 4:
            return None
        most = min(step.room / 3, max(step.ordered / 2, 3 * self._least + self._spare))
        sure = [p for p in self._entries(analysis, most, EARLY_STAKE, 0.0) if p.power >= 0.9]
        if not sure:
            return None
        best = max(entry.value for entry in sure)
        entry = min((p for p in sure if p.value >= 0.9 * best), key=lambda p: p.trials)
        weights = posterior.weights.items()
        noise = sum(w * math.sqrt(posterior.process(name).kernel.noise) for name, w in weights)
        unprovable = 3 * noise * math.sqrt(2 / max(self._least, self._total / 20))
        unforeseen = not step.allowance.exact and step.allowance.used >= 0.25
        # On fewer trials than the test would take, the surrogate may have fitted the noise itself.
        cheap = unprovable <= 0.15 * entry.gain and step.seen >= 2 * self._least
        return entry if unforeseen or cheap else None

    def challenge(self, entry: Entry, *, final: bool) -> Challenge:
        step = self.step
        least, most = self._least, 2 * entry.pairs
        if not step.allowance.exact:
            # Trials may yet turn out cheap. If not, the limit cuts the test short.
            least = max(least, min(self.settings.trials_per_task * self._tasks, 2 * least))
            most = max(most, 2 * least)
        elif final:
            # Rechecks follow only a proof, so a test in doubt does better with more pairs.
            spare = self._spare if entry.power > SURE else 0
            most = max(least, (step.room - spare) // 2)
        return Challenge(
            challenger=policy_id(entry.policy),
            rule=entry.policy if isinstance(entry.policy, Rule) else None,
            objective=entry.effect.objective,
            stake=FINAL_STAKE if final else EARLY_STAKE,
            least_pairs=least,
            most_pairs=most,
            epoch=step.ordered,
        )

    def _entries(
        self, analysis: PowerAnalysis, most: float, stake: float, exponent: float
    ) -> list[Entry]:
        """Each at each size up to `most` trials. Gains grow as search trials ** exponent."""
        step, pairs, entries = self.step, self._least, list[Entry]()
        alpha = stake * alpha_left(step.history, self.settings.alpha)
        while 2 * pairs <= most - (self._spare if pairs > self._least else 0):
            searched = max(self._total - 2 * pairs - self._spare, step.ordered)
            entries += analysis.entries(pairs, alpha, (searched / step.ordered) ** exponent)
            pairs += max(2, pairs // 8)
        return entries
