"""How many cycles may still be added to each group of inputs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from evoharness.eda_flow.design import Design, Latency


@dataclass(frozen=True)
class Headroom:
    design: Design
    used: Latency
    """What the start has already added to the baseline."""

    def most(self, share: float = 1.0) -> dict[str, int]:
        """The most that can be added, with no group taking over `share` of what it has left."""
        groups = self.design.latency
        added = {name: math.ceil(share * (g.max - self.used[name])) for name, g in groups.items()}
        for _ in groups:
            for name, other, lead in self._leads():
                added[name] = min(added[name], added[other] + lead)
        return added

    def least(self, needed: Latency) -> dict[str, int]:
        """The least that the contract allows and that gives each group what it needs."""
        added = dict(needed)
        for _ in needed:
            for name, other, lead in self._leads():
                added[other] = max(added[other], added[name] - lead)
        return added

    def _leads(self) -> Iterator[tuple[str, str, int]]:
        """Each group, another, and by how much the first one's addition may exceed the other's."""
        for name, group in self.design.latency.items():
            for other, cycles in group.max_over.items():
                yield name, other, cycles + self.used[other] - self.used[name]
            # Reset follows the main group. A later one would need inputs from before the release.
            if self.design.reset and self.design.reset.asynchronous:
                yield name, self.design.main_group, 0
