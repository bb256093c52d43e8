"""Chooses what `optimize` hands over: no gain that the flow's own noise could have given."""

import math
import statistics
from dataclasses import dataclass, replace
from functools import cached_property

from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judged
from evoharness.suites.optimize.designs import DesignId, KeptDesigns
from evoharness.suites.timing.front import Point, front_of

ORDERS = 4
"""How many times a design is timed again, with the same logic in another order."""
_LEAST_NOISE, _MOST_TOLERANCE = 0.01, 0.05
_STANDARD_ERRORS = 2
_SURE_GAIN = 1.25
"""A design that is this much faster than the original in any order is not timed again."""
_MOST_OF_THE_GAIN = 2 / 3


@dataclass(frozen=True)
class Handover:
    designs: KeptDesigns
    target_mhz: float | None

    @cached_property
    def noise(self) -> float:
        """The standard deviation of the original's clock, as a share of it."""
        samples = self.reordered_mhz(self.designs.original)
        return max(_LEAST_NOISE, statistics.stdev(samples) / statistics.mean(samples))

    @property
    def tolerance(self) -> float:
        """The share of the clock that a smaller patch may cost. Few samples can overstate noise."""
        return min(self.noise, _MOST_TOLERANCE)

    def reordered_mhz(self, judged: Judged) -> list[float]:
        """By the built-in flow, since routing each would take too long."""
        judge = self.designs.judge
        flow, text = BuiltinFlow(judge.cache, judge.technology), judged.verdict.screened
        settings = (replace(judge.settings, order=order) for order in range(1, ORDERS + 1))
        return [flow.tier2(judge.design, text, one).fmax_mhz for one in settings]

    def least_mhz(self) -> float:
        """That a smaller patch must reach to take the fastest one's place."""
        fastest = self.designs.judged[self.designs.best].timing.fmax_mhz
        target = self.target_mhz if self.target_mhz and self.target_mhz <= fastest else 0
        return max(fastest * (1 - self.tolerance), target)

    def front(self) -> dict[Point, DesignId]:
        """Fastest first, without those that only noise sets above a smaller patch."""
        names = self.designs.front
        if self.designs.best is None:
            return names
        real = [point for point, name in names.items() if self._is_real(name)]
        kept = front_of(real, self.tolerance)
        # A target is met even by a hair.
        if meeting := [
            p for p in real if p.fmax_mhz >= (self.target_mhz or math.inf) > kept[0].fmax_mhz
        ]:
            kept.insert(0, min(meeting, key=lambda point: point.changed_lines))
        return {point: names[point] for point in kept}

    def _is_real(self, name: DesignId) -> bool:
        """The search chose it by its first figure, so only the others can say."""
        original, judged = self.designs.original, self.designs.judged[name]
        ratio = judged.timing.fmax_mhz / original.timing.fmax_mhz
        if ratio <= 1:
            return True
        before = self.reordered_mhz(original)
        if ratio > _SURE_GAIN * max(before) / min(before):
            return True
        after = self.reordered_mhz(judged)
        error = math.sqrt((statistics.variance(before) + statistics.variance(after)) / ORDERS)
        gain = statistics.mean(after) - statistics.mean(before)
        return gain > max(_STANDARD_ERRORS * error, _LEAST_NOISE * statistics.mean(before))


def smallest_patch(front: list[Point], original_mhz: float) -> Point:
    """Of those that get most of the fastest one's gain."""
    least_mhz = original_mhz + _MOST_OF_THE_GAIN * (front[0].fmax_mhz - original_mhz)
    good = [point for point in front if point.fmax_mhz >= least_mhz] or front[:1]
    return min(good, key=lambda point: point.changed_lines)
