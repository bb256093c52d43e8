"""The test of one challenger: fresh trials beside the policy in force, on equal tasks and seeds.

A run has one `alpha` to spend. Each test stakes a share of what is left, and only a promotion
returns the stake. So the chance of any false promotion is at most `alpha`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from statistics import NormalDist

import numpy as np
from scipy.special import bdtr

from evoharness.runs.history import History, Order, Trial
from evoharness.runs.rows import Verdict
from evoharness.search.confirmation.regression_budgets import Audit, audit
from evoharness.search.confirmation.sign_flip import SignFlips
from evoharness.search.confirmation.verdicts import (
    decide,
    describe,
    describe_change,
    describe_losses,
    with_bound,
)
from evoharness.search.estimates import Pair, cautious_change, change
from evoharness.search.router import Rule, assign
from evoharness.search.step import Step, derive_seed

FEWEST_PAIRS = 6
"""A sign-flip test of fewer can hardly be significant."""
RECHECK_PAIRS = 5
MOST_RECHECK_PAIRS = 15
GRAVE_SUSPICION = 2.5
"""In standard errors. Such a loss on a task blocks a promotion unless rechecks clear it."""
MOST_LOOKS = 6
ERRORS_BY_LUCK = 0.25
"""A challenger is held back if luck would give it its surplus of errors no more often than this."""

PairOrders = tuple[Order, Order]


@dataclass(frozen=True)
class Challenge:
    """One test, fixed before any of its trials."""

    challenger: str
    rule: Rule | None
    """Set if the challenger is a routed policy."""
    objective: str
    stake: float
    """The share of the run's remaining alpha that it spends."""
    least_pairs: int
    most_pairs: int
    epoch: int
    """Determines the random seeds."""
    looked: int = 0
    """The pairs at the last look that decided nothing."""
    rechecks: dict[str, int] = field(default_factory=dict)
    """Extra pairs for each task that seemed to be over its budget."""

    @property
    def looks(self) -> list[int]:
        least, most = self.least_pairs, self.most_pairs
        apart = max(4, least // 5, math.ceil((most - least) / (MOST_LOOKS - 1)))
        return [*range(least, most, apart), most]


def alpha_left(history: History, alpha: float) -> float:
    lost = [d["evidence"]["alpha"] for d in history.decisions if d["verdict"] != "promoted"]
    return float(alpha - sum(lost))


class SequentialTest:
    """A challenge as one step sees it."""

    def __init__(self, step: Step, challenge: Challenge, alpha: float) -> None:
        self._step, self._challenge = step, challenge
        self._alpha = challenge.stake * alpha_left(step.history, alpha)
        self._policy = challenge.rule or challenge.challenger
        tasks = [task for task in step.history.run["tasks"] if task["split"] != "held_out"]
        Random(derive_seed(step.run_seed, challenge.epoch)).shuffle(tasks)
        self._choices = assign(self._policy, tasks[: challenge.most_pairs])
        self._cut_short = step.closing or (step.all_seen and step.room < 2)

    def advance(self) -> Challenge | None:
        """Look at the results and order more. Returns None once there is a verdict."""
        step, challenge = self._step, self._challenge
        ids = list(self._choices)
        main = [self._orders(ids[n % len(ids)], n // len(ids)) for n in range(challenge.most_pairs)]
        extra = [
            self._orders(t, -1 - n) for t, more in challenge.rechecks.items() for n in range(more)
        ]
        settled = next((n for n, both in enumerate(main) if not self._settled(both)), len(main))
        looks = [n for n in challenge.looks if n <= settled]
        if self._cut_short and settled not in looks:
            looks.append(settled)
        rechecking = not all(map(self._settled, extra))
        if self._cut_short or (looks and looks[-1] > challenge.looked and not rechecking):
            following = self._look(main[: looks[-1]], extra, looks)
            if following != challenge:
                return following
        for both in extra if rechecking else main[settled:]:
            missing = step.missing(both)
            if len(step.orders) >= step.batch or len(missing) > step.room:
                break
            step.orders += missing
        return challenge

    def _orders(self, task_id: str, repeat: int) -> PairOrders:
        seed = derive_seed(self._step.run_seed, "confirm", self._challenge.epoch, task_id, repeat)
        names = self._choices[task_id], self._step.history.routed_id(task_id)
        return Order(names[0], task_id, seed, "confirm"), Order(names[1], task_id, seed, "confirm")

    def _settled(self, both: PairOrders) -> bool:
        return all(self._step.result(order) for order in both)

    def _pair(self, both: PairOrders) -> Pair:
        new, old = (trial.values if trial else {} for trial in map(self._step.result, both))
        return Pair(both[0].task_id, new, old)

    def _look(
        self, main: list[PairOrders], extra: list[PairOrders], looks: list[int]
    ) -> Challenge | None:
        step, challenge = self._step, self._challenge
        name, objectives = challenge.objective, step.space.objectives
        last = self._cut_short or looks[-1] == challenge.most_pairs
        every = [self._pair(both) for both in main]
        pairs = [pair for pair in every if pair.scored]
        sign = objectives[name].sign
        gains = [p.challenger[name] - p.incumbent[name] if p.scored else 0 for p in every]
        spent = [self._alpha * (n / challenge.most_pairs) ** 2 for n in looks]
        spent[-1] = self._alpha if last else spent[-1]
        seed = derive_seed(step.run_seed, "signs", challenge.epoch)
        schedule = list(zip(looks, spent, strict=True))
        flips = SignFlips(sign * np.array(gains), schedule, self._alpha, seed)
        conclude = partial(self._conclude, pairs, flips)
        if len(pairs) < 2:
            return conclude("undecided", "too few fresh pairs were scored")
        rechecks = [pair for pair in map(self._pair, extra) if pair.scored]
        found = audit(objectives, name, pairs, rechecks, last_look=last)
        if found.broken:
            return conclude("rejected", found.broken)

        if flips.proves():
            if doubt := self._doubt_from_errors(main) or found.doubt:
                return (
                    conclude("undecided", doubt) if last else replace(challenge, looked=looks[-1])
                )
            return self._rechecked(found) or conclude(*_after_rechecks(found))

        gain = change(pairs, name)
        upper_bound = sign * gain.mean + 2 * gain.error
        share = len(main) / challenge.most_pairs
        futility_z = -NormalDist().inv_cdf(self._alpha) * math.sqrt(share)
        if upper_bound <= 0 and len(pairs) >= FEWEST_PAIRS:
            return conclude("rejected", f"it is no better in {name}")
        if last or upper_bound < futility_z * gain.error:
            return conclude("undecided", "that could be luck")
        return replace(challenge, looked=looks[-1])

    def _doubt_from_errors(self, main: list[PairOrders]) -> str | None:
        """An error is never a score, but a harness that causes them must not win on the rest."""
        pairs = [self._pair(both) for both in main]
        scored = {pair.task_id for pair in pairs if pair.scored}
        if unscored := {pair.task_id for pair in pairs if pair.incumbent} - scored:
            return f"no trial of it on {', '.join(sorted(unscored))} was scored"
        failed = [[_is_own_error(self._step.result(order)) for order in both] for both in main]
        own, rivals = failed.count([True, False]), failed.count([False, True])
        if own and bdtr(rivals, own + rivals, 0.5) <= ERRORS_BY_LUCK + 1e-9:
            return f"{own} of its trials ended in an error where its rival's did not"
        return None

    def _rechecked(self, found: Audit) -> Challenge | None:
        """With more pairs for the worst suspect that may have any."""
        challenge = self._challenge
        due = [t for t in found.suspects if challenge.rechecks.get(t, 0) < MOST_RECHECK_PAIRS]
        if not due or self._step.room < 2 or self._cut_short:
            return None
        worst = max(due, key=found.suspects.__getitem__)
        more = {worst: challenge.rechecks.get(worst, 0) + RECHECK_PAIRS}
        return replace(challenge, rechecks=challenge.rechecks | more)

    def _conclude(
        self, pairs: Sequence[Pair], flips: SignFlips, verdict: Verdict, because: str
    ) -> Challenge | None:
        step, challenge = self._step, self._challenge
        objectives, name = step.space.objectives, challenge.objective
        gains = {key: cautious_change(pairs, key).interval for key in objectives if len(pairs) > 1}
        who = describe(self._policy)
        reason = f"{who.capitalize() if challenge.rule else who} is {verdict}: "
        if gains:
            gains[name] = with_bound(gains[name], objectives[name].sign, flips.lower_bound())
            rival = "the router in force" if step.history.router else "the champion"
            reason += f"over {len(pairs)} fresh pairs with {rival}, "
            reason += f"{describe_change(name, gains[name])}; "
        evidence = {"pairs": len(pairs), "gains": gains, "alpha": self._alpha}
        evidence["rechecks"] = challenge.rechecks
        decide(step, self._policy, verdict, challenge.objective, f"{reason}{because}.", **evidence)
        return None


def _is_own_error(trial: Trial | None) -> bool:
    return trial is not None and trial.outcome in ("tool_error", "inactive")


def _after_rechecks(found: Audit) -> tuple[Verdict, str]:
    for task_id, suspicion in sorted(found.suspects.items(), key=lambda item: -item[1]):
        if suspicion > GRAVE_SUSPICION:
            return "undecided", f"a loss beyond its budget on {task_id} is not ruled out"
    return "promoted", f"that is more than luck{describe_losses(found.worst)}"
