"""Inputs that drive a design far: extreme values, found by a search on the baseline, and held."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.gate.simulation.baseline import Baseline
from evoharness.eda_flow.gate.simulation.stimulus import (
    play_user_rows,
    random_data,
    select,
    sparse,
    without_resets,
)
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import ALL_RUNS, RUNS, Words, pack, unpack

_BLOCK_CYCLES = 2048
_WARM_UP_CYCLES = 16
_ROUNDS = 48
_SETTLE_CYCLES, _MEASURED_CYCLES = 16, 16
_MAX_WORDS = 256
_MEASURED_BITS = 48


@dataclass(frozen=True)
class Extremes:
    """Blocks of stimulus, the same for every candidate of a design."""

    opening: Words
    """A long reset, the user's stimulus, and a few random cycles that set the runs apart."""
    held: Words
    turned: Words
    """As `held`, but some runs count the other way."""
    noise: Words


def find_extremes(design: Design, baseline: Baseline, program: Program) -> Extremes:
    widths, bits = baseline.widths, sum(baseline.widths)
    rng = np.random.default_rng(zlib.crc32(design.baseline.encode(errors="replace")))
    played = play_user_rows(rng, design, widths, baseline.user_rows)
    warm_up = without_resets(random_data(rng, widths, _WARM_UP_CYCLES + design.settle_cycles))
    opening = np.concatenate([played[: design.max_latency], played, warm_up])
    noise = random_data(rng, widths, _BLOCK_CYCLES)
    simulation = Simulation(program, rng)
    simulation.run(opening)
    fastest = _fastest_inputs(baseline, simulation, rng)

    run = np.arange(RUNS)
    steering = program.circuit.loops()[0]
    idle = np.array([not steering >> bit & 1 for bit in range(bits)], np.bool_)[:, None] * ALL_RUNS
    wide = np.array([n > 1 for n in widths for _ in range(n)], np.bool_)[:, None] * ALL_RUNS

    def runs(first: int, last: int) -> Words:
        return pack((first <= run) & (run <= last))

    # Runs 0 to 31 hold the vectors as they are; the others stray from them more and more.
    flipped = sparse(rng, 3, bits) & wide & runs(32, 55)
    dithered = sparse(rng, 3, bits) & wide & runs(56, 95)
    free = idle | dithered | (wide & runs(112, 119)) | runs(120, 127)
    held, turned = (
        without_resets(select(free, noise, select(runs(96, 111), noise[0], pack(values) ^ flipped)))
        for values in (fastest, fastest[:, run ^ (run % 8 == 0)])
    )
    return Extremes(opening, held, turned, without_resets(noise))


def _fastest_inputs(
    baseline: Baseline, simulation: Simulation, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Input vectors, by bit and run, to hold from the state that `simulation` has reached.

    Each register in a loop is read as a number. The vectors take turns at being the best found for
    moving all of them up, all of them down, and each one either way.
    """
    words = _loop_words(baseline)
    awake = simulation.state.copy()
    fresh = random_data(rng, baseline.widths, 32 * _ROUNDS)[::32]
    best = np.zeros((sum(baseline.widths), 2 * len(words) + 2), dtype=np.bool_)
    records = np.full(best.shape[1], -np.inf)
    for number, tried in enumerate(fresh):
        if number >= _ROUNDS // 4:
            parents = pack(best[:, _turns(rng, len(records))])
            ports = np.repeat(sparse(rng, 2, len(baseline.widths)), baseline.widths, axis=0)
            flips = sparse(rng, max(1, len(tried).bit_length() - 1), len(tried))
            tried = select(ports, tried, parents ^ flips)
        simulation.state[:] = awake
        speeds = _speeds(simulation, tried, words)
        together = speeds.sum(axis=0, keepdims=True)
        ties = 1e-3 * np.abs(speeds).sum(axis=0) / max(1, len(words))
        scores = np.concatenate([together, -together, speeds, -speeds]) + ties
        better = scores.max(axis=1) > records
        best[:, better] = unpack(tried)[:, scores.argmax(axis=1)[better]]
        records = np.maximum(records, scores.max(axis=1))
    return best[:, _turns(rng, len(records))]


def _turns(rng: np.random.Generator, goals: int) -> NDArray[np.int64]:
    """A goal for each run. Half of the runs serve the two goals that concern every register."""
    turns = np.resize(rng.permutation(goals), RUNS)
    shared = np.arange(RUNS) // 2 % 2 == 0
    return np.where(shared, np.arange(RUNS) % 2, turns)


def _loop_words(baseline: Baseline) -> list[list[int]]:
    """The widest named vectors that feed a loop, as state indices from the lowest bit."""
    machine = baseline.machine
    in_loop = machine.circuit.loops()[0] >> machine.circuit.inputs
    words = [[index for index in word if in_loop >> index & 1] for word in machine.words().values()]
    widest = sorted((word for word in words if len(word) > 1), key=len, reverse=True)
    return [word[:_MEASURED_BITS] for word in widest[:_MAX_WORDS]]


def _speeds(simulation: Simulation, vector: Words, words: list[list[int]]) -> NDArray[np.float64]:
    """How far each word moves in each run, signed and on a scale that no one word can dominate."""
    states = []
    for cycles in (_SETTLE_CYCLES, _MEASURED_CYCLES):
        simulation.run(without_resets(np.broadcast_to(vector, (cycles, *vector.shape))))
        states.append(unpack(simulation.state[:, 0]).astype(np.int64))
    speeds = np.zeros((len(words), RUNS))
    for row, word in zip(speeds, words, strict=True):
        half = 2 ** (len(word) - 1)
        moved = (1 << np.arange(len(word))) @ (states[1][word] - states[0][word])
        row[:] = (moved + half) % (2 * half) - half
    return np.sign(speeds) * np.log1p(np.abs(speeds))
