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


def gain_is_proved(differences: Floats, looks: Sequence[tuple[int, float]], seed: int) -> bool:
    """Each look is a number of pairs, with the alpha that may have been spent by then."""
    rng = np.random.default_rng(seed)
    # Pass or fail gives few distinct sums. Weights this close to 1 only put the ties in order.
    weighted = differences * (1 + 1e-7 / np.arange(1, len(differences) + 1) ** 0.1)
    sums = np.zeros(PERMUTATIONS)
    remaining = np.ones(PERMUTATIONS, bool)
    start = 0
    for pairs, spent in looks:
        for chunk in np.array_split(weighted[start:pairs], 1 + (pairs - start) // 256):
            signs = rng.integers(0, 2, (PERMUTATIONS, len(chunk)), np.int8) * 2 - 1
            signs[0] = 1
            sums += (signs * chunk).sum(axis=1)
        start = pairs
        allowed = int(spent * PERMUTATIONS) - np.count_nonzero(~remaining)
        if allowed > 0:
            remaining &= sums <= np.sort(sums[remaining])[-allowed - 1]
        if not remaining[0]:
            return True
    return False
