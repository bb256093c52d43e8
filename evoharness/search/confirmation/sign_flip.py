"""A sign-flip permutation test that stays exact under repeated looks.

If two harnesses are alike, each paired difference could as well have had the other sign. So the
observed sequence is one among many with random signs. Each look removes the sequences with the
highest sums, as many as the alpha spent so far allows, and the gain is proved if the observed one
is among them. By symmetry that has probability at most alpha. Like any test, it cannot weigh a
loss so rare that no pair has shown it.
"""

import math
from collections.abc import Sequence

import numpy as np

from evoharness.search.surrogate.encoding import Floats

_FEWEST_SEQUENCES, _MOST_SEQUENCES = 1 << 13, 1 << 18
LEAST_ALPHA = 2 / _MOST_SEQUENCES
"""With less, nothing can be proved."""
_SIGNS_AT_ONCE = 1 << 21
_BISECTIONS = 16


class SignFlips:
    def __init__(
        self, differences: Floats, looks: Sequence[tuple[int, float]], alpha: float, seed: int
    ) -> None:
        """Each look is a number of pairs, with the part of `alpha` that may be spent by then."""
        rng, self._differences, self._alpha = np.random.default_rng(seed), differences, alpha
        self._size = size = min(max(_FEWEST_SEQUENCES, math.ceil(16 / alpha)), _MOST_SEQUENCES)
        # Pass or fail gives few distinct sums. Weights this close to 1 only put the ties in order.
        weights = 1 + 1e-7 / np.arange(1, len(differences) + 1) ** 0.1
        columns = np.column_stack([differences * weights, weights])
        sums, start = np.zeros((size, 2)), 0
        self._looks: list[tuple[Floats, float]] = []
        for pairs, spent in looks:
            chunks = 1 + (pairs - start) * size // _SIGNS_AT_ONCE
            for chunk in np.array_split(columns[start:pairs], chunks):
                signs = rng.integers(0, 2, (size, len(chunk)), np.int8) * 2 - 1
                signs[0] = 1
                # Not a matrix product, whose last bits can differ between equal rows.
                sums = sums + np.column_stack([(signs * c).sum(axis=1) for c in chunk.T])
            start = pairs
            self._looks.append((sums, spent))

    def proves(self, gain: float = 0.0) -> bool:
        """That the mean difference is above `gain`. Later pairs can undo an earlier proof."""
        looks = [(both[:, 0] - gain * both[:, 1], spent) for both, spent in self._looks]
        latest = looks[-1][0]
        if np.count_nonzero(latest >= latest[0]) > self._alpha * self._size:
            return False
        remaining = np.ones(self._size, bool)
        for sums, spent in looks:
            allowed = int(spent * self._size) - np.count_nonzero(~remaining)
            if allowed > 0:
                remaining &= sums <= np.sort(sums[remaining])[-allowed - 1]
        return not remaining[0]

    def lower_bound(self) -> float:
        """The gain up to which it proves one. So that is above 0 just where any gain is proved."""
        reach = float(np.abs(self._differences).max())
        low, high = (0.0, reach) if self.proves() else (-reach, 0.0)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (middle, high) if self.proves(middle) else (low, middle)
        return (low + high) / 2
