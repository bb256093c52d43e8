"""Guesses, from simulation, where a candidate keeps each of the baseline's registers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.design import Latency
from evoharness.eda_flow.gate.corners import BLOCK_CYCLES, Corners
from evoharness.eda_flow.gate.reference import Reference, three_valued
from evoharness.eda_flow.gate.simulator import Program, Simulation, Words, random_words
from evoharness.eda_flow.gate.stimulus import advanced

MAX_LATE = 2
"""Retiming can move a register towards the outputs' side of time, even at no added latency."""
_QUIET_CYCLES, _NOISY_CYCLES = 16, 96
_WAKING_CYCLES = 256
_MAX_HELD_BLOCKS = 40
_MAX_NODE_CYCLES = 1_500_000_000


@dataclass(frozen=True)
class Match:
    """The candidate's `literal` has the register's value, `early` cycles before the reference."""

    literal: int
    early: int


def match_registers(
    reference: Reference,
    latency: Latency,
    corners: Corners,
    candidate: Program,
    registers: Sequence[int],
    *,
    far: bool,
) -> tuple[dict[int, Match], bool]:
    """The matches found for `registers`, and whether the run told all of those apart.

    With `far`, inputs are held first, so that the high bits of a sum differ from its sign.
    """
    rng = np.random.default_rng(0)
    most = max(latency.values())
    size = len(candidate.nodes) + len(reference.program.nodes)
    blocks = far * min(_MAX_HELD_BLOCKS, _MAX_NODE_CYCLES // (size * BLOCK_CYCLES))
    window = np.concatenate([corners.held[: most + _QUIET_CYCLES], corners.noise[:_NOISY_CYCLES]])
    lead_in = [corners.opening, corners.noise[-_WAKING_CYCLES:], *[corners.held] * blocks]
    ours, theirs = Simulation(reference.program), Simulation(candidate, rng)
    *early_lead_in, early_window = advanced([*lead_in, window], reference.delays(latency))
    for block, early in zip(lead_in, early_lead_in, strict=True):
        ours.run(three_valued(block))
        theirs.run(early)

    states, signals = [], []
    inputs = 1 + candidate.circuit.inputs
    for row, early in zip(three_valued(window), early_window, strict=True):
        states.append(ours.state[registers])
        before = theirs.state[:, 0].copy()
        ours.run(row[None])
        theirs.run(early[None])
        signals.append(theirs.values[:, 0].copy())
        signals[-1][inputs : inputs + len(before)] = before
    sampled = np.stack(states[most : len(states) - MAX_LATE - most])
    known = np.bitwise_and.reduce(sampled[:, :, 0] | sampled[:, :, 1], axis=(0, 1))
    weights = random_words(rng, len(sampled)) | np.uint64(1)
    traces = np.stack(signals) & known
    full = int(_digests(np.broadcast_to(known, (len(sampled), 1, 2)), weights)[0])

    seen: dict[int, Match] = {}
    digests = {
        early: _digests(traces[most - early :][: len(sampled)], weights).tolist()
        for early in [*range(most + 1), *range(-1, -MAX_LATE - 1, -1)]
    }
    wanted = _digests(sampled[:, :, 0] & known, weights).tolist()
    sought = {*wanted, *((full - digest) % 2**64 for digest in wanted)}
    first_gate = candidate.circuit.first_gate
    for part in (slice(first_gate), slice(first_gate, None)):
        for early, found in digests.items():
            for node, digest in zip(candidate.nodes[part], found[part], strict=True):
                if digest in sought and digest not in seen:
                    seen[digest] = Match(2 * node, early)
                    seen[(full - digest) % 2**64] = Match(2 * node + 1, early)
    matches = {r: seen[d] for r, d in zip(registers, wanted, strict=True) if d in seen}
    return matches, len({*wanted, 0, full}) == len(wanted) + 2


def _digests(traces: Words, weights: Words) -> NDArray[np.uint64]:
    """A sum for each signal, so that its inverse's is that of all ones less this one."""
    digests: NDArray[np.uint64] = np.einsum("tnw,tw->n", traces, weights)
    return digests
