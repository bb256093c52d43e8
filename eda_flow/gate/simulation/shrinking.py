"""Shrinks a failing run to the inputs that matter, trying a different cut in each of the runs."""

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.gate.simulation.mismatch import find_first, first_mismatch
from evoharness.eda_flow.gate.simulation.reference import Reference, wrong_bits
from evoharness.eda_flow.gate.simulation.testbench import columns
from evoharness.eda_flow.logic.resets import HELD
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import RUNS, Words, in_every_run, one_run, pack, unpack

Bits = NDArray[np.bool_]

_MOST_ROUNDS = 16
_MOST_BITS = 200_000
"""Of all cycles together. A longer run is shown as it is."""


def shrunk_mismatch(
    reference: Reference, program: Program, stimulus: Words, shown: Words
) -> str | None:
    """As `first_mismatch`, where `program` gave `shown`. Inputs become 0 while it still fails."""
    wanted = reference.expected(stimulus)
    if not (found := find_first(reference, stimulus, shown, wanted)):
        return None
    if (inputs := one_run(stimulus[: found[0] + 1], found[1])).size > _MOST_BITS:
        return first_mismatch(reference, stimulus, shown, wanted)
    few = in_every_run(_shrunk(reference, program, inputs))
    again = first_mismatch(reference, few, _run(program, few), reference.expected(few), shrunk=True)
    # A fault that needs one rare state at power-up does not come again.
    return again or first_mismatch(reference, stimulus, shown, wanted)


def _shrunk(reference: Reference, program: Program, inputs: Bits) -> Bits:
    """`inputs` is by cycle and bit. What may be cut is one port in one cycle."""
    port_of = np.zeros(inputs.shape[1] + HELD, int)
    ports = list(columns(reference.inputs).values())
    for index, bits in enumerate(ports):
        port_of[bits] = index

    def failing(kept: Bits) -> tuple[Bits, Bits]:
        """`kept` is by cycle, port and run. Gives the runs that fail, and their inputs."""
        trial = np.repeat(inputs[..., None], RUNS, axis=-1)
        trial[:, :HELD] &= kept[:, port_of]
        words = pack(trial)
        wrong = wrong_bits(_run(program, words), reference.expected(words))
        return unpack(np.bitwise_or.reduce(wrong, axis=(0, 1))), trial

    for _ in range(_MOST_ROUNDS if ports else 0):
        set_now = np.column_stack([inputs[:, bits].any(axis=1) for bits in ports])
        cut = np.zeros((set_now.size, RUNS), bool)
        for run, chunk in enumerate(np.array_split(np.flatnonzero(set_now), RUNS)):
            cut[chunk, run] = True
        cut = cut.reshape(*set_now.shape, RUNS)
        harmless = failing(~cut)[0] & cut.any(axis=(0, 1))
        # Cuts that are each harmless may not be so together, so each run adds one more.
        fails, trial = failing(~np.logical_or.accumulate(cut & harmless, axis=-1))
        if not (fails := fails & harmless).any():
            break
        inputs = trial[..., np.flatnonzero(fails)[-1]]
    return inputs


def _run(program: Program, stimulus: Words) -> Words:
    return Simulation(program, np.random.default_rng(0)).run(stimulus)
