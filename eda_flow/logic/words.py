"""A signal in 128 runs at once: two 64-bit words, with one bit for each run."""

import numpy as np
from numpy.typing import NDArray

RUNS = 128
ALL_RUNS = ~np.uint64(0)
Words = NDArray[np.uint64]
"""The last axis holds a signal's two words."""


def random_words(rng: np.random.Generator, *shape: int) -> Words:
    return rng.integers(0, 1 << 64, (*shape, 2), dtype=np.uint64)


def pack(bits: NDArray[np.bool_]) -> Words:
    """From one element for each run, on the last axis."""
    return np.ascontiguousarray(np.packbits(bits, axis=-1, bitorder="little")).view(np.uint64)


def unpack(words: Words) -> NDArray[np.bool_]:
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=-1, bitorder="little").view(np.bool_)


def one_run(words: Words, run: int) -> NDArray[np.bool_]:
    return (words[..., run // 64] >> np.uint64(run % 64) & np.uint64(1)).astype(np.bool_)


def three_valued(words: Words) -> Words:
    return np.stack([words, ~words], axis=-2)


def in_every_run(bits: NDArray[np.bool_]) -> Words:
    return np.repeat(bits[..., None] * ALL_RUNS, 2, axis=-1)
