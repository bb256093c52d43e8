"""The ways to spend trials on confirmation, each valued at its gain times its chance.

Trials kept for confirmation are lost to the search, and a gain that is not confirmed is lost
altogether.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evoharness.search.confirmation.nomination import Edge, Field
from evoharness.search.router import Rule

CHAMPION_BONUS = 0.08
"""What a better champion is worth for itself, beside the routed policy's worth."""


@dataclass(frozen=True)
class Plan:
    entries: tuple[tuple[str | Rule, str], ...]
    """The challengers in order, each with the objective to test."""
    pairs: int
    gain: float
    """In worth, over the present policy, if all goes well."""
    power: float
    """The chance that it promotes anything."""
    value: float

    @property
    def arms(self) -> int:
        return 1 + len(self.entries)


@dataclass(frozen=True)
class Terms:
    """What a test would be run under."""

    pairs: int
    alpha: float
    """The run's remaining error."""
    stake: float
    growth: float
    """How much gains are expected to grow before the test starts."""

    def odds(self, edges: Sequence[Edge], *, after_failure: bool = False) -> tuple[float, str]:
        """The chance of a promotion, and on what: the first objective that is nearly the surest."""
        alpha = self.alpha * self.stake * (1 - self.stake if after_failure else 1)
        powers = [edge.power(self.pairs, alpha, self.growth) for edge in edges]
        # The less sure the surest is, the less its lead says, so the bar is its square.
        good = (i for i, power in enumerate(powers) if power >= 0.98 * max(powers) ** 2)
        return next(((powers[i], edges[i].objective) for i in good), (0.0, ""))


class Options:
    """A new champion, a router, or one and then the other."""

    def __init__(self, field: Field, champion: str) -> None:
        self._rule = rule = field.rule
        self._gains = {name: field.gain(name) for name in field.singles}
        self._champion_gain = field.gain(champion)
        self._single_edges = {name: field.edges(name, champion) for name in field.singles}
        self._routed_gain = field.gain(rule) if rule else 0.0
        self._routed_edges = field.edges(rule, champion) if rule else []
        self._later_edges = {
            name: field.edges(rule, name) if rule else [] for name in field.singles
        }

    @property
    def unsettled(self) -> float:
        """Near 1 while more search would find more; lower once the gains are well known."""
        edges = [*self._routed_edges, *(e for es in self._single_edges.values() for e in es)]
        first = [edge for edge in edges if edge.objective == edges[0].objective]
        return min(1.0, max((0.2 + 4 * edge.doubt / edge.gain for edge in first), default=1.0))

    def plans(self, terms: Terms) -> Iterator[Plan]:
        rule, routed, pairs, growth = self._rule, self._routed_gain, terms.pairs, terms.growth
        if rule:
            power, objective = terms.odds(self._routed_edges)
            routed = min(routed, self._routed_cap(objective))
            yield Plan(((rule, objective),), pairs, routed, power, growth * routed * power)
        for single, gain in self._gains.items():
            power, objective = terms.odds(self._single_edges[single])
            value = power * (gain + CHAMPION_BONUS * (gain - self._champion_gain))
            yield Plan(((single, objective),), pairs, gain, power, growth * value)
            after, routed_objective = terms.odds(self._later_edges[single])
            if rule and objective and routed_objective:
                # The two tests share the champion's trials and the surrogate's errors, so the
                # router is a second chance only as far as it is the surer of the two.
                instead = max(0.0, terms.odds(self._routed_edges, after_failure=True)[0] - power)
                value += power * after * (routed - gain) + instead * routed
                entries = (single, objective), (rule, routed_objective)
                yield Plan(entries, pairs, routed, power + instead, growth * value)

    def _routed_cap(self, objective: str) -> float:
        """A router's lead over the best single harness counts only in the objective to be tested.

        It is never tested against that harness, and its lead in the others may be mere noise.
        """
        best = max(self._gains, key=lambda name: self._gains[name], default="")
        routed, single = (
            sum(edge.gain for edge in edges if edge.objective == objective)
            for edges in (self._routed_edges, self._single_edges.get(best, ()))
        )
        if not single:
            return math.inf
        return self._champion_gain + (self._gains[best] - self._champion_gain) * routed / single
