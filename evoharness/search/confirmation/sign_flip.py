"""A sign-flip permutation test that stays exact under repeated looks, for any noise.

If two harnesses are alike, each paired difference could as well have had the other sign. So the
observed sequence is one among many with random signs. Each look removes the sequences with the
highest sums, as many as the alpha spent so far allows, and the gain is proved if the observed one
is among them. By symmetry that has probability at most alpha.
"""

from collections.abc import Sequence

import numpy as np

from evoharness.search.surrogate.encoding import Floats

PERMUTATIONS = 8192
_BISECTIONS = 16


class SignFlips:
    def __init__(self, differences: Floats, looks: Sequence[tuple[int, float]], seed: int) -> None:
        """Each look is a number of pairs, with the alpha that may have been spent by then."""
        rng, self._differences = np.random.default_rng(seed), differences
        # Pass or fail gives few distinct sums. Weights this close to 1 only put the ties in order.
        weights = 1 + 1e-7 / np.arange(1, len(differences) + 1) ** 0.1
        columns = np.column_stack([differences * weights, weights])
        sums, start = np.zeros((PERMUTATIONS, 2)), 0
        self._looks: list[tuple[Floats, float]] = []
        for pairs, spent in looks:
            for chunk in np.array_split(columns[start:pairs], 1 + (pairs - start) // 256):
                signs = rng.integers(0, 2, (PERMUTATIONS, len(chunk)), np.int8) * 2 - 1
                signs[0] = 1
                # Not a matrix product, whose last bits can differ between equal rows.
                sums = sums + np.column_stack([(signs * c).sum(axis=1) for c in chunk.T])
            start = pairs
            self._looks.append((sums, spent))

    def proves(self, gain: float = 0.0) -> bool:
        """That the mean difference is above `gain`."""
        remaining = np.ones(PERMUTATIONS, bool)
        for both, spent in self._looks:
            sums = both[:, 0] - gain * both[:, 1]
            allowed = int(spent * PERMUTATIONS) - np.count_nonzero(~remaining)
            if allowed > 0:
                remaining &= sums <= np.sort(sums[remaining])[-allowed - 1]
            if not remaining[0]:
                return True
        return False

    def lower_bound(self) -> float:
        """The gain up to which it proves one. So that is above 0 just where any gain is proved."""
        reach = float(np.abs(self._differences).max())
        low, high = (0.0, reach) if self.proves() else (-reach, 0.0)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (middle, high) if self.proves(middle) else (low, middle)
        return (low + high) / 2
