"""Input sequences for 128 runs at once, by cycle and input: data bits, reset held, reset pulsed."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.logic.resets import HELD, PULSED
from evoharness.eda_flow.logic.words import ALL_RUNS, RUNS, Words, pack, random_words

VARIED_RUN, USER_RUN = 0, 1
"""The run with a little of everything, and the one that follows the user's stimulus exactly."""

_RANDOM_CYCLES = 2000
_SEGMENT_CYCLES = 32
_CHUNK_BITS = (4, 8, 16)


def select(mask: Words, chosen: Words, other: Words) -> Words:
    return other ^ (mask & (chosen ^ other))


def sparse(rng: np.random.Generator, halvings: int, *shape: int) -> Words:
    """Each bit is 1 with a chance of one in 2**halvings."""
    words: Words = np.bitwise_and.reduce(random_words(rng, halvings, *shape))
    return words


def random_data(rng: np.random.Generator, widths: Sequence[int], cycles: int) -> Words:
    """Uniform values are poor at carries, ties and long waits, so each port has several styles."""
    data = np.zeros((cycles, sum(widths), 2), dtype=np.uint64)
    latest: dict[int, Words] = {}
    for end, width in zip(np.cumsum(widths), widths, strict=True):
        if width == 1:
            rare, seldom = sparse(rng, 7, cycles, 1), sparse(rng, 3, cycles, 1)
            styles = [random_words(rng, cycles, 1), rare, ~rare, seldom, ~seldom]
        else:
            styles = _word_styles(rng, width, cycles, latest.get(width))
        latest[width] = data[:, end - width : end] = _mix(rng, styles)
    return data


def _word_styles(
    rng: np.random.Generator, width: int, cycles: int, peer: Words | None
) -> list[Words]:
    uniform, few = random_words(rng, cycles, width), sparse(rng, 4, cycles, width)
    sign = random_words(rng, cycles, 1)
    stretches = np.bitwise_xor.accumulate(few, axis=1) ^ sign
    steady = np.repeat(uniform[::_SEGMENT_CYCLES], _SEGMENT_CYCLES, axis=0)[:cycles]
    extremes = [extreme_words(rng, width, width, cycles), stretches, few ^ sign]
    if chunks := [chunk for chunk in _CHUNK_BITS if chunk < width]:
        extremes.append(_mix(rng, [extreme_words(rng, width, chunk, cycles) for chunk in chunks]))
    if peer is not None:
        extremes.append(peer ^ (few & sign))
    blend = uniform
    for extreme in extremes:
        blend = select(sparse(rng, 2, cycles, 1), extreme, blend)
    return [uniform, uniform, blend, blend, steady, *extremes]


def extreme_words(rng: np.random.Generator, width: int, chunk: int, cycles: int) -> Words:
    """Every `chunk` bits hold a number at or next to zero, the least or the greatest."""
    bit = np.arange(width)
    role = np.where(bit % chunk == chunk - 1, 2, np.minimum(bit % chunk, 1))
    roles = random_words(rng, cycles, 3 * (1 + bit[-1] // chunk))
    return select(random_words(rng, cycles, 1), roles[:, role], roles[:, role + bit // chunk * 3])


def _mix(rng: np.random.Generator, styles: list[Words]) -> Words:
    """Even runs change their style every few cycles; odd runs keep one."""
    cycles = len(styles[0])
    choice = rng.integers(len(styles), size=(math.ceil(cycles / _SEGMENT_CYCLES), 1, RUNS))
    choice[..., 1::2] = choice[0, :, 1::2]
    mixed = np.zeros_like(styles[0])
    for index, style in enumerate(styles):
        mixed |= style & np.repeat(pack(choice == index), _SEGMENT_CYCLES, axis=0)[:cycles]
    return mixed


def without_resets(data: Words) -> Words:
    return np.pad(data, ((0, 0), (0, 2), (0, 0)))


def advanced(blocks: Sequence[Words], delays: Sequence[int]) -> Iterator[Words]:
    """What a candidate with these delays must get for the baseline to get `blocks`."""
    made: dict[tuple[int, int], Words] = {}
    for block, following in zip(blocks, [*blocks[1:], blocks[-1]], strict=True):
        if (id(block), id(following)) not in made:
            ahead = np.concatenate([block, following[: max(delays)]])
            columns = [ahead[n : n + len(block), bit] for bit, n in enumerate(delays)]
            made[id(block), id(following)] = np.stack(columns, axis=1)
        yield made[id(block), id(following)]


def power_up_cycles(design: Design) -> int:
    """The length of a long reset: enough to flush any pipeline that is not reset itself."""
    return design.max_latency + 8


def random_stimulus(
    rng: np.random.Generator, design: Design, widths: Sequence[int], user_rows: Sequence[str]
) -> Words:
    """Random data and resets. Half of the runs follow `user_rows` instead, more or less closely."""
    quiet = power_up_cycles(design) + design.settle_cycles
    cycles = max(_RANDOM_CYCLES, len(user_rows)) + 8 * quiet
    data = random_data(rng, widths, cycles)
    stimulus = np.concatenate([data, _resets(rng, design, cycles)], axis=1)
    if user_rows:
        played = play_user_rows(rng, design, widths, user_rows)
        run = np.arange(RUNS)
        leaves = np.where(run % 4 == 1, len(played), rng.integers(len(played), size=RUNS) + 1)
        follows = pack((run % 2 == 1) & (np.arange(len(played))[:, None, None] < leaves))
        slips = sparse(rng, 7, *played.shape[:2]) & pack(run % 8 == 5)
        stimulus[: len(played)] = select(follows & ~slips, played, stimulus[: len(played)])
    return stimulus


def play_user_rows(
    rng: np.random.Generator, design: Design, widths: Sequence[int], user_rows: Sequence[str]
) -> Words:
    """A long reset, then `user_rows` in every run, with random bits where it has an x."""
    free = "x" * sum(widths)
    rows = [free + ("1" if design.reset else "0")] * power_up_cycles(design) + list(user_rows)
    text = np.frombuffer("".join(f"{row}0" for row in rows).encode(), dtype=np.uint8)
    bits = text.reshape(len(rows), -1, 1)
    noise = random_words(rng, *bits.shape[:2])
    return np.where(bits == ord("x"), noise, (bits == ord("1")) * ALL_RUNS)


def _resets(rng: np.random.Generator, design: Design, cycles: int) -> Words:
    """One at power-up, then more at each run's own rate: pulses, and holds short and long."""
    resets = np.zeros((cycles, 2, RUNS), dtype=np.bool_)
    if design.reset is not None:
        long = power_up_cycles(design)
        quiet = long + design.reset.settle_cycles
        lengths = [0, 0] * design.reset.asynchronous + [1, 1, 2, 3, long]
        for run in range(RUNS):
            gap = (3 * quiet, cycles, quiet, cycles, 10 * quiet, cycles // 2, 2 * quiet)[run % 7]
            starts = [0, *rng.integers(cycles, size=(cycles - 1) // gap)]
            picks = rng.choice(lengths, size=len(starts))
            if run % 2 == 1 or run == VARIED_RUN:
                picks[0] = long
            for start, length in zip(starts, picks, strict=True):
                resets[start : start + length, HELD, run] = True
                resets[start, PULSED, run] |= length == 0
    return pack(resets)
