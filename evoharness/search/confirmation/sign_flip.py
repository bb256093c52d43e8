"""A paired test that stays exact under repeated looks, whatever the noise is like.

If two harnesses are alike, each paired difference is as likely to have had the other sign. So the
observed run of differences is one among many with the signs drawn at random. At each look the
highest of those still standing are struck out, as many as the error spent so far allows, and
the gain is proved if the observed run is among them. By symmetry that has chance at most alpha.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evoharness.search.surrogate.encoding import Floats

RUNS = 8192


def gain_is_proved(differences: Floats, looks: Sequence[tuple[int, float]], seed: int) -> bool:
    """Each look is a number of pairs, with the error that may have been spent by then."""
    rng = np.random.default_rng(seed)
    # Pass or fail gives few distinct sums. Weights this close to 1 only put the ties in order.
    weighted = differences * (1 + 1e-7 / np.arange(1, len(differences) + 1) ** 0.1)
    sums = np.zeros(RUNS)
    standing = np.ones(RUNS, bool)
    start = 0
    for pairs, spent in looks:
        for chunk in np.array_split(weighted[start:pairs], 1 + (pairs - start) // 256):
            signs = rng.integers(0, 2, (RUNS, len(chunk)), np.int8) * 2 - 1
            signs[0] = 1
            sums += (signs * chunk).sum(axis=1)
        start = pairs
        allowed = int(spent * RUNS) - np.count_nonzero(~standing)
        if allowed > 0:
            standing &= sums <= np.sort(sums[standing])[-allowed - 1]
        if not standing[0]:
            return True
    return False
