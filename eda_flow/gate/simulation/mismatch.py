"""Tells an agent where its design first went wrong."""

from collections.abc import Sequence

import numpy as np

from evoharness.eda_flow.design import name_latency
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.gate.simulation.reference import Reference, wrong_bits
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles
from evoharness.eda_flow.gate.simulation.testbench import (
    HIGH,
    LOW,
    RELEASED,
    UNKNOWN,
    Levels,
    columns,
)
from evoharness.eda_flow.logic.resets import HELD, PULSED
from evoharness.eda_flow.logic.words import Words, one_run, three_valued, unpack

_EXTRA_CYCLES_SHOWN = 3
_MOST_CYCLES_SHOWN = 16


def levels(rails: Words, run: int) -> Levels:
    bits = one_run(rails, run)
    return np.select([bits[..., 0], bits[..., 1]], [HIGH, LOW], UNKNOWN).astype(np.uint8)


def output_levels(reference: Reference, rails: Words, run: int) -> Levels:
    """As a four-state simulator shows them: Z where a bit's release flag is high."""
    released, shown = reference.baseline.machine.released, levels(rails, run)
    values, flags = np.split(shown, [shown.shape[-1] - len(released)], axis=-1)
    driven = np.where(flags == LOW, values[..., released], UNKNOWN)
    values[..., released] = np.where(flags == HIGH, RELEASED, driven)
    return values


def first_mismatch(
    reference: Reference,
    stimulus: Words,
    shown: Words,
    wanted: Words,
    first_cycle: int = 0,
    *,
    shrunk: bool = False,
) -> str | None:
    """The three arrays start at `first_cycle`."""
    if not (found := find_first(reference, stimulus, shown, wanted, first_cycle)):
        return None
    cycle, run = found
    inputs = levels(three_valued(stimulus[: cycle + 1]), run)
    got, due = (
        output_levels(reference, r, run) for r in (three_valued(shown[cycle]), wanted[cycle])
    )
    return explain(reference, inputs, got, due, first_cycle, shrunk=shrunk)


def find_first(
    reference: Reference, stimulus: Words, shown: Words, wanted: Words, first_cycle: int = 0
) -> tuple[int, int] | None:
    """The cycle and the run of the earliest mismatch.

    One that follows a single long reset comes first, so that resets are blamed only if at fault.
    """
    wrong = np.bitwise_or.reduce(wrong_bits(shown, wanted), axis=1)
    if not wrong.any():
        return None
    resets = stimulus[:, HELD] | stimulus[:, PULSED]
    if first_cycle == 0:
        long = power_up_cycles(reference.design)
        resets[:long] = ~stimulus[:long, HELD]
    undisturbed = wrong & ~np.bitwise_or.accumulate(resets)
    if undisturbed.any():
        wrong = undisturbed
    cycle = int(wrong.any(axis=1).argmax())
    return cycle, int(unpack(wrong[cycle]).argmax())


def explain(
    reference: Reference,
    inputs: Levels,
    got: Levels,
    wanted: Levels,
    first_cycle: int = 0,
    *,
    shrunk: bool = False,
) -> str:
    """`inputs` end with the cycle in which the outputs were `got` and not `wanted`."""
    last, latency = first_cycle + len(inputs) - 1, reference.latency
    outputs = [port for port in reference.baseline.ports if port.direction == "output"]
    faults = explain_ports(outputs, got, wanted)
    lines = [f"At cycle {last:,}, with latency {name_latency(latency)}: {faults}."]
    resets = np.flatnonzero((inputs[:, HELD:] == HIGH).any(axis=1))
    if len(resets):
        lines.append(_last_reset(inputs, int(resets[-1]), first_cycle))
    if shrunk:
        return "\n".join([*lines, *_inputs_that_matter(reference, inputs)])
    lines.append("Inputs:")
    history = inputs[-max(latency.values()) - _EXTRA_CYCLES_SHOWN :]
    for cycle, row in enumerate(history, last + 1 - len(history)):
        values = [f"{name}={_number(row[c])}" for name, c in columns(reference.inputs).items()]
        reset = ["(in reset)"] if row[HELD] == HIGH else []
        lines.append(" ".join([f"  cycle {cycle}:", *values, *reset]))
    return "\n".join(lines)


def explain_ports(outputs: Sequence[Port], got: Levels, wanted: Levels) -> str:
    wrong = (got != wanted) & (wanted != UNKNOWN)
    faults = [
        f"`{name}` is {_number(got[bits])}, wanted {_number(wanted[bits])}"
        for name, bits in columns(outputs).items()
        if wrong[bits].any()
    ]
    return "; ".join(faults[:4])


def _inputs_that_matter(reference: Reference, inputs: Levels) -> list[str]:
    ports = columns(reference.inputs).items()
    rows = [
        " ".join([f"  cycle {cycle}:", *values, *["(in reset)"] * int(row[HELD] == HIGH)])
        for cycle, row in enumerate(inputs)
        if (values := [f"{name}={_number(row[c])}" for name, c in ports if (row[c] == HIGH).any()])
    ]
    if len(rows) > _MOST_CYCLES_SHOWN:
        hidden, half = len(rows) - _MOST_CYCLES_SHOWN, _MOST_CYCLES_SHOWN // 2
        rows[half:-half] = [f"  ({hidden} more cycles)"]
    if not rows:
        return ["Inputs: all are 0 from power-up."]
    return ["Inputs, from power-up, which are all 0 but for:", *rows]


def _last_reset(inputs: Levels, end: int, first_cycle: int) -> str:
    start = end
    while start > 0 and inputs[start - 1, HELD] == HIGH:
        start -= 1
    if inputs[end, HELD] != HIGH:
        kind = f"a pulse between two edges, in cycle {first_cycle + end}"
    else:
        kind = f"held in cycles {first_cycle + start} to {first_cycle + end}"
    fresh = ", just after power-up with every register unknown" if first_cycle + start == 0 else ""
    return f"The last reset was {kind}{fresh}."


def _number(bits: Levels) -> str:
    """In hexadecimal, with an x or a z for a digit that has such a bit."""
    text = bytes(bits).decode()
    nibbles = [text[low : low + 4][::-1] for low in range(0, len(text), 4)]
    digits = "".join(f"{int(n, 2):x}" if n.isdigit() else max(n) for n in reversed(nibbles))
    return digits if len(text) == 1 else f"{len(text)}'h{digits}"
