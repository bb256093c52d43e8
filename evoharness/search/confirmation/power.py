"""Power analysis: how likely each challenger's test is to promote it, and what that would gain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from evoharness.search.confirmation.nomination import Effect, Nominees
from evoharness.search.confirmation.regression_budgets import LAST_LEVEL
from evoharness.search.confirmation.sign_flip import LEAST_ALPHA
from evoharness.search.router import Policy

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Entry:
    """A challenger, and one size of its test."""

    policy: Policy
    effect: Effect
    """In the objective to test."""
    pairs: int
    gain: float
    """In utility, over the policy in force."""
    power: float
    value: float
    """The expected confirmed gain."""

    @property
    def trials(self) -> int:
        return 2 * self.pairs

    @property
    def unsettled(self) -> float:
        """Near 1 while more search would find more; lower once the gain is well known."""
        return min(1.0, 5 * self.effect.sd / self.effect.gain)


def power_of(effect: Effect, pairs: int, alpha: float, growth: float = 1.0) -> float:
    """The chance that the gain is proved and that the losses are ruled out."""
    if alpha < LEAST_ALPHA:
        return 0.0
    gain = effect.gain * growth
    # A sign-flip test's null variance includes the gain itself.
    critical = -_NORMAL.inv_cdf(alpha) * math.hypot(effect.noise, gain) / math.sqrt(pairs)
    sd = math.hypot(effect.noise / math.sqrt(pairs), effect.sd, 1e-9 * gain)
    bar = _NORMAL.inv_cdf(LAST_LEVEL)
    cleared = math.prod(_NORMAL.cdf(slack * math.sqrt(pairs) - bar) for slack in effect.slacks)
    return effect.chance * _NORMAL.cdf((gain - critical) / sd) * cleared


def _strongest(
    effects: Sequence[Effect], pairs: int, alpha: float, growth: float
) -> tuple[Effect, float]:
    """The first in rank with nearly the highest power."""
    powers = [power_of(effect, pairs, alpha, growth) for effect in effects]
    # A lead means less when even the highest power is low, hence the square.
    least = 0.98 * max(powers) ** 2
    return next(both for both in zip(effects, powers, strict=True) if both[1] >= least)


class PowerAnalysis:
    def __init__(self, nominees: Nominees) -> None:
        policies: list[Policy] = [*nominees.singles, *filter(None, [nominees.rule])]
        found = ((policy, nominees.gain(policy), nominees.effects(policy)) for policy in policies)
        self._challengers = [row for row in found if row[1] > 0 and row[2]]

    def entries(self, pairs: int, alpha: float, growth: float = 1.0) -> Iterator[Entry]:
        """Gains grow by `growth` before the test starts."""
        for policy, gain, effects in self._challengers:
            effect, power = _strongest(effects, pairs, alpha, growth)
            if not isinstance(policy, str):
                gain = min(gain, self._routed_cap(effect))
            yield Entry(policy, effect, pairs, gain, power, growth * gain * power)

    def _routed_cap(self, routed: Effect) -> float:
        """A router's lead over the best single harness counts only in the objective to be tested.

        It is never tested against that harness, and its lead in the others may be mere noise.
        """
        singles = [row[1:] for row in self._challengers if isinstance(row[0], str)]
        gain, effects = max(singles, key=lambda row: row[0], default=(0.0, []))
        single = sum(effect.gain for effect in effects if effect.objective == routed.objective)
        return gain * routed.gain / single if single else math.inf
