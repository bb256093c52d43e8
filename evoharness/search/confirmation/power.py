"""Power analysis: what each lineup of challengers is expected to gain, if it is tested."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

from evoharness.search.confirmation.nomination import Effect, Nominees
from evoharness.search.router import Policy

CHAMPION_BONUS = 0.08
"""The value of a better champion for its own sake, beside the routed policy's utility."""


@dataclass(frozen=True)
class Lineup:
    entries: tuple[tuple[Policy, str], ...]
    """The challengers in order, each with the objective to test."""
    pairs: int
    gain: float
    """In utility, over the present policy, if all goes well."""
    power: float
    """The chance that it promotes anything."""
    value: float
    """The expected confirmed gain."""

    @property
    def arms(self) -> int:
        return 1 + len(self.entries)

    @property
    def trials(self) -> int:
        return self.arms * self.pairs


def _power(effects: Sequence[Effect], pairs: int, alpha: float, growth: float) -> tuple[float, str]:
    """The chance of a promotion, and the first objective with nearly the highest power."""
    normal, powers = NormalDist(), {}
    for effect in effects:
        gain = effect.gain * growth
        # A sign-flip test's null variance includes the gain itself.
        critical = -normal.inv_cdf(alpha) * math.hypot(effect.noise, gain) / math.sqrt(pairs)
        sd = math.hypot(effect.noise / math.sqrt(pairs), effect.sd)
        powers[effect.objective] = effect.chance * normal.cdf((gain - critical) / sd)
    # A lead means less when even the highest power is low, hence the square.
    least = 0.98 * max(powers.values(), default=0.0) ** 2
    return next(((power, name) for name, power in powers.items() if power >= least), (0.0, ""))


class PowerAnalysis:
    """A new champion, a router, or one and then the other."""

    def __init__(self, nominees: Nominees, champion: str) -> None:
        self._rule = rule = nominees.rule
        self._gains = {name: nominees.gain(name) for name in nominees.singles}
        self._champion_gain = nominees.gain(champion)
        self._single = {name: nominees.effects(name, champion) for name in nominees.singles}
        self._routed_gain = nominees.gain(rule) if rule else 0.0
        self._routed = nominees.effects(rule, champion) if rule else []
        self._routed_after = {n: nominees.effects(rule, n) if rule else [] for n in self._gains}

    @property
    def unsettled(self) -> float:
        """Near 1 while more search would find more; lower once the gains are well known."""
        effects = [*self._routed, *(e for es in self._single.values() for e in es)]
        first = [effect for effect in effects if effect.objective == effects[0].objective]
        return min(1.0, max((0.2 + 4 * effect.sd / effect.gain for effect in first), default=1.0))

    def lineups(self, pairs: int, alpha: float, stake: float, growth: float) -> Iterator[Lineup]:
        """`alpha` is what the run has left. Gains grow by `growth` before the test starts."""
        rule, routed = self._rule, self._routed_gain
        test = partial(_power, pairs=pairs, alpha=alpha * stake, growth=growth)
        if rule:
            power, objective = test(self._routed)
            routed = min(routed, self._routed_cap(objective))
            yield Lineup(((rule, objective),), pairs, routed, power, growth * routed * power)
        for single, gain in self._gains.items():
            power, objective = test(self._single[single])
            value = power * (gain + CHAMPION_BONUS * (gain - self._champion_gain))
            yield Lineup(((single, objective),), pairs, gain, power, growth * value)
            after, routed_objective = test(self._routed_after[single])
            if rule and objective and routed_objective:
                # The two tests share the champion's trials and the surrogate's errors, so the
                # router is a second chance only as far as its power is higher.
                instead = max(0.0, test(self._routed, alpha=alpha * stake * (1 - stake))[0] - power)
                value += power * after * (routed - gain) + instead * routed
                entries = (single, objective), (rule, routed_objective)
                yield Lineup(entries, pairs, routed, power + instead, growth * value)

    def _routed_cap(self, objective: str) -> float:
        """A router's lead over the best single harness counts only in the objective to be tested.

        It is never tested against that harness, and its lead in the others may be mere noise.
        """
        best = max(self._gains, key=lambda name: self._gains[name], default="")
        routed, single = (
            sum(effect.gain for effect in effects if effect.objective == objective)
            for effects in (self._routed, self._single.get(best, ()))
        )
        if not single:
            return math.inf
        return self._champion_gain + (self._gains[best] - self._champion_gain) * routed / single
