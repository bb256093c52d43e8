"""The ways to spend trials on confirmation, each valued at its gain times its chance.

Trials kept for confirmation are lost to the search, and a gain that is not confirmed is lost
altogether.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evoharness.search.nomination import Edge, Field
from evoharness.search.router import Rule

CHAMPION_BONUS = 0.2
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
        # A router that is tested only against the champion is never shown to beat the best single
        # harness, so what it seems to add to that one counts only as far as it can be trusted.
        for name, gain in self._gains.items():
            trust = max((edge.trust for edge in self._later_edges[name]), default=0.0)
            if gain == max(self._gains.values()) and 0 < gain < self._routed_gain:
                self._routed_gain = gain + trust * (self._routed_gain - gain)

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
            yield Plan(((rule, objective),), pairs, routed, power, growth * routed * power)
        for single, gain in self._gains.items():
            power, objective = terms.odds(self._single_edges[single])
            value = power * (gain + CHAMPION_BONUS * (gain - self._champion_gain))
            yield Plan(((single, objective),), pairs, gain, power, growth * value)
            after, routed_objective = terms.odds(self._later_edges[single])
            if rule and objective and routed_objective:
                instead = (1 - power) * terms.odds(self._routed_edges, after_failure=True)[0]
                value += power * after * (routed - gain) + instead * routed
                entries = (single, objective), (rule, routed_objective)
                yield Plan(entries, pairs, routed, power + instead, growth * value)
