"""Compares a source with the baseline in Icarus Verilog.

An event simulator sees what gates do not: X, races, and a block that misses an event.
"""

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.gate.simulation.mismatch import explain, levels, output_levels
from evoharness.eda_flow.gate.simulation.reference import Expectation, Reference
from evoharness.eda_flow.gate.simulation.stimulus import USER_RUN, VARIED_RUN, power_up_cycles
from evoharness.eda_flow.gate.simulation.testbench import HIGH, LOW, UNKNOWN, Levels, run_icarus
from evoharness.eda_flow.logic.resets import HELD
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import ALL_RUNS, Words, one_run, three_valued, unpack
from evoharness.eda_flow.refusal import Refusal

_CYCLES = range(128, 1024)
_CHARACTER_CYCLES = 20_000_000
"""Icarus takes time in proportion to the length of a gate-level source, so those run less."""


def compare_in_icarus(reference: Reference, text: str, program: Program, stimulus: Words) -> None:
    """`program` is the same source as gates."""
    stimulus = stimulus[: np.clip(_CHARACTER_CYCLES // len(text), _CYCLES[0], _CYCLES[-1])]
    expected = reference.expected(stimulus)
    _compare(reference, text, stimulus, expected, VARIED_RUN, after_long_reset=True)
    if reference.baseline.user_rows:
        _compare(reference, text, stimulus, expected, USER_RUN, after_long_reset=True)
    # Of the runs with a long reset, the one that leaves registers with no reset unwritten longest.
    long = power_up_cycles(reference.design)
    unknown = ~np.bitwise_or.reduce(expected, axis=2) & reference.compared(stimulus)
    unknown[: long + max(reference.delays)] = 0
    if reference.design.reset:
        unknown &= np.bitwise_and.reduce(stimulus[:long, HELD])
    if unknown.any():
        run = _busiest(np.bitwise_or.reduce(unknown, axis=1))
        _compare(reference, text, stimulus, expected, run, after_long_reset=True)
    # Of all the other runs, with their short resets, one in which the gates show an X too many.
    known = np.bitwise_or.reduce(Simulation(program).run(three_valued(stimulus)), axis=2)
    lost = np.bitwise_or.reduce(np.bitwise_or.reduce(expected, axis=2) & ~known, axis=1)
    if lost.any():
        run = _busiest(lost)
        cycles = 1 + np.flatnonzero(one_run(lost, run))[-1]
        _compare(reference, text, stimulus[:cycles], expected[:cycles], run, after_long_reset=False)


def _busiest(cycles: Words) -> int:
    """The run that has the most of these cycles."""
    return int(np.count_nonzero(unpack(cycles), axis=0).argmax())


def _compare(
    reference: Reference,
    text: str,
    stimulus: Words,
    expected: Words,
    run: int,
    *,
    after_long_reset: bool,
) -> None:
    design = reference.design
    inputs, wanted = levels(three_valued(stimulus), run), output_levels(reference, expected, run)
    outputs = _run(reference, text, inputs)
    shown = _padded(outputs, 0, len(inputs))
    compared = one_run(reference.compared(stimulus), run)[:, : wanted.shape[1]]
    compared[: reference.delays[HELD]] = False
    # Where gates know nothing, an `if` on an X still takes its `else`, and so shows a value.
    unknown = compared & (wanted == UNKNOWN) & after_long_reset
    unknown[: power_up_cycles(design) + max(reference.delays)] = False
    if unknown.any() or (compared & (shown == UNKNOWN) & (wanted != UNKNOWN)).any():
        own = _of_baseline(reference, stimulus, run)
        free = _free_to_choose(reference, stimulus, run) & (shown != UNKNOWN)
        wanted = np.where(unknown & ~free, own, wanted)
        # Icarus also spreads X further than gates do. That is no fault where the baseline has it.
        wanted[compared & (shown == UNKNOWN) & (own == UNKNOWN)] = UNKNOWN
    wrong = (shown != wanted) & (wanted != UNKNOWN)
    if wrong.any():
        cycle = int(wrong.any(axis=1).argmax())
        if cycle >= len(outputs):
            raise Refusal("simulation", f"The design ended the run at cycle {len(outputs)}.")
        raise Refusal(
            "simulation",
            "The source does not match the baseline in Icarus Verilog. Look for an X, a register "
            "with no reset, a race, a delay, a short sensitivity list or an `ifdef. "
            + explain(reference, inputs[: cycle + 1], shown[cycle], wanted[cycle]),
        )


def _of_baseline(reference: Reference, stimulus: Words, run: int) -> Levels:
    baseline, latency = reference.baseline, reference.delays[HELD]
    late = levels(reference.delayed(three_valued(stimulus)), run)[latency:]
    late[:, HELD:] = np.where(late[:, HELD:] == HIGH, HIGH, LOW)
    own = _run(reference, baseline.stand_in or baseline.simulator_text, late)
    return _padded(own, latency, len(stimulus))


def _run(reference: Reference, text: str, inputs: Levels) -> Levels:
    """What Yosys has written has its parameters' values in it."""
    design, baseline = reference.design, reference.baseline
    if baseline.stand_in:
        design = design.model_copy(update={"parameters": {}})
    return run_icarus(design, baseline.ports, text, inputs)


def _free_to_choose(reference: Reference, stimulus: Words, run: int) -> NDArray[np.bool_]:
    """The outputs that are X even if no register is at power-up."""
    expectation = Expectation(reference)
    state = expectation.baseline.state
    state[:, 1] |= ALL_RUNS & ~state[:, 0]
    return np.equal(output_levels(reference, expectation.run(stimulus), run), UNKNOWN)


def _padded(outputs: Levels, before: int, cycles: int) -> Levels:
    after = cycles - before - len(outputs)
    return np.pad(outputs, ((before, after), (0, 0)), constant_values=UNKNOWN)
