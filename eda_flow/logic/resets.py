"""What a candidate's outputs must show around a reset, when they are later than the baseline's.

Its state follows the baseline's through a reset, later by the same latency as everything else. Its
outputs cannot wait that long: those that the reset gives a fixed value must take it on time.
"""

from dataclasses import dataclass, replace

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.logic.aig import FrozenAig
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import RUNS, pack, unpack

HELD, PULSED = -2, -1
"""Where the two kinds of reset are among a machine's inputs, less its undefined ones."""

Event = tuple[int, int]
"""`HELD` or `PULSED`, and how many cycles ago."""
Condition = tuple[tuple[Event, ...], ...]
"""True when all the events of any one of its members have happened."""

LONGEST_RESPONSE = 32
"""A value that takes more cycles of reset than this is not taken for fixed."""


@dataclass(frozen=True)
class Fixed:
    """A reset of `length` cycles (0 for a pulse) gives `value` so many cycles `after` it began."""

    value: int
    after: int
    length: int


@dataclass(frozen=True)
class Response:
    """Of one of the baseline's output bits, whatever its state and its data."""

    reached_after: int | None
    """The fewest cycles in which a reset can affect it; None if it never does."""
    fixed: Fixed | None
    initial: int | None
    """What its initial values make it at power-up."""

    def ignored(self, design: Design, latency: int, still_to_come: int = 0) -> Condition:
        """When it is not compared with the delayed baseline.

        `still_to_come` is the part of the latency that later steps of a certificate add.
        """
        events = set(settling(design))
        if latency and self.reached_after is not None:
            last = latency + max(self.reached_after, self.fixed.after if self.fixed else 0)
            events |= {
                (k, age) for k in kinds_of(design) for age in range(self.reached_after, last)
            }
        return tuple(
            ((k, age - still_to_come),) for k, age in sorted(events) if age >= still_to_come
        )

    def due(self, design: Design, latency: int) -> Condition:
        """When it must show its fixed value, since the delayed baseline does not yet."""
        if self.fixed is None:
            return ()
        ages = range(self.fixed.after, self.fixed.after + latency)
        if length := self.fixed.length:
            due = [tuple((HELD, age - n) for n in range(length)) for age in ages]
        else:
            due = [((kind, age),) for kind in kinds_of(design) for age in ages]
        return tuple(events for events in due if set(settling(design)).isdisjoint(events))


def kinds_of(design: Design) -> tuple[int, ...]:
    if design.reset is None:
        return ()
    return (HELD, PULSED) if design.reset.asynchronous else (HELD,)


def settling(design: Design) -> list[Event]:
    """After any of these, `settle_cycles` says that no output is compared."""
    settle = design.settle_cycles
    spans = {HELD: settle + 1, PULSED: settle}
    return [(kind, age) for kind in kinds_of(design) for age in range(spans[kind]) if settle]


def output_responses(circuit: FrozenAig, cache: Cache) -> list[Response]:
    shown, resets = circuit.supports()[0], 0b11 << circuit.inputs - circuit.undefined + HELD
    first: dict[int, int] = {}
    for cycle, reached in zip(range(LONGEST_RESPONSE), circuit.reached_from(resets), strict=False):
        first = {bit: cycle for bit, reads in enumerate(shown) if reads & reached} | first
    unknown = np.zeros((1, circuit.inputs - circuit.undefined, 2, 2), np.uint64)
    at_power_up = Simulation(Program(circuit, cache)).run(unknown)[0, :, :, 0].astype(bool).tolist()
    return [
        Response(first.get(bit), fixed, int(one) if one or zero else None)
        for bit, (fixed, (one, zero)) in enumerate(
            zip(_fixed(circuit, cache), at_power_up, strict=True)
        )
    ]


def clearing_times(circuit: FrozenAig, cache: Cache) -> dict[int, int]:
    """For each register that one cycle of reset gives a fixed value: how many cycles later."""
    registers = list(map(circuit.register, range(len(circuit.next_state))))
    found = _fixed(replace(circuit, outputs=registers), cache)
    return {index: fixed.after for index, fixed in enumerate(found) if fixed and fixed.length <= 1}


def _fixed(circuit: FrozenAig, cache: Cache) -> list[Fixed | None]:
    """Each run has a reset as long as its number. All else is unknown."""
    cycle, run = np.arange(LONGEST_RESPONSE)[:, None], np.arange(RUNS)
    inputs = np.zeros((LONGEST_RESPONSE, circuit.inputs - circuit.undefined, 2, 2), np.uint64)
    inputs[:, HELD, 0], inputs[:, PULSED, 0] = pack(cycle < run), pack(cycle + run == 0)
    shown = Simulation(Program(replace(circuit, initial={}), cache)).run(inputs)
    found: list[Fixed | None] = []
    for bit in shown.swapaxes(0, 1):
        if bit.any():
            after = int(bit.any(axis=(1, 2)).argmax())
            length = int(unpack(bit[after]).any(axis=0).argmax())
            found.append(Fixed(int(bit[after, 0].any()), after, length))
        else:
            found.append(None)
    return found
