"""A library cell. Its role is found from what it computes, never from its name."""

import functools
import itertools
from dataclasses import dataclass
from enum import Enum

from evoharness.eda_flow.logic.aig import Aig, Function
from evoharness.eda_flow.technology import liberty
from evoharness.eda_flow.technology.liberty import Group, arguments, attribute, parse_function

_MAX_INPUTS = 10
_MAJORITY, _PARITY = "00010111", "01101001"
_STATE = "0011"
"""The truth table of an output that shows a flip-flop's state, and not its inverse."""


class Role(Enum):
    """Each value ends the sentence "The library has no ..."."""

    PHYSICAL = "cell without an output"
    TIE_LOW = "cell that gives a constant 0"
    TIE_HIGH = "cell that gives a constant 1"
    BUFFER = "buffer"
    INVERTER = "inverter"
    XOR = "exclusive or"
    MUX = "multiplexer"
    GATE = "logic gate"
    HALF_ADDER = "half adder"
    FULL_ADDER = "full adder"
    FLIP_FLOP = "rising-edge flip-flop"


_BY_TRUTH_TABLES: dict[tuple[str, ...], Role] = {
    (): Role.PHYSICAL,
    ("0",): Role.TIE_LOW,
    ("1",): Role.TIE_HIGH,
    ("01",): Role.BUFFER,
    ("10",): Role.INVERTER,
    ("0110",): Role.XOR,
    ("1001",): Role.XOR,
    ("00011011",): Role.MUX,
    ("0001", "0110"): Role.HALF_ADDER,
    (_MAJORITY, _PARITY): Role.FULL_ADDER,
}


@dataclass(frozen=True, eq=False)
class Cell:
    name: str
    area_um2: float
    role: Role
    inputs: tuple[str, ...]
    """A flip-flop's are its data, any clear, any preset, and its clock."""
    inputs_ff: tuple[float, ...]
    outputs: tuple[str, ...]
    """An adder's carry comes before its sum, and a flip-flop's state before its inverse."""
    functions: tuple[Function, ...]
    """Of each output: from the inputs, or from a flip-flop's state and its inverse."""
    truth_tables: tuple[str, ...]
    controls: tuple[str, ...]
    """Which of an active-low `clear` and `preset` a flip-flop has."""
    group: Group

    @property
    def is_flip_flop(self) -> bool:
        return self.role is Role.FLIP_FLOP


def read_cell(group: Group, ff_per_unit: float) -> Cell | None:
    """None for all but plain logic and plain flip-flops: a latch, a three-state or a scan cell."""
    pins = {name: pin for pin in liberty.children(group, "pin") for name in arguments(pin)}
    inputs, outputs = (
        tuple(name for name, pin in pins.items() if attribute(pin, "direction") == direction)
        for direction in ("input", "output")
    )
    if any(attribute(pins[name], "three_state") for name in outputs):
        return None
    jobs: dict[str, str] = {}
    operands = inputs
    try:
        for flip_flop in liberty.children(group, "ff"):
            jobs = _pins_by_job(flip_flop, inputs)
            inputs, operands = tuple(jobs.values()), tuple(arguments(flip_flop))
        functions = {o: parse_function(attribute(pins[o], "function"), operands) for o in outputs}
        tables = {o: _truth_table(functions[o], len(operands)) for o in outputs}
    except ValueError:
        return None
    outputs = tuple(sorted(outputs, key=tables.__getitem__))
    truth_tables = tuple(tables[name] for name in outputs)
    if jobs and truth_tables[:1] != (_STATE,):
        return None
    return Cell(
        name=arguments(group)[0],
        area_um2=float(attribute(group, "area") or 0),
        role=Role.FLIP_FLOP if jobs else _BY_TRUTH_TABLES.get(truth_tables, Role.GATE),
        inputs=inputs,
        inputs_ff=tuple(ff_per_unit * float(attribute(pins[n], "capacitance")) for n in inputs),
        outputs=outputs,
        functions=tuple(functions[name] for name in outputs),
        truth_tables=truth_tables,
        controls=tuple(job for job in jobs if job in ("clear", "preset")),
        group=group,
    )


def _pins_by_job(group: Group, inputs: tuple[str, ...]) -> dict[str, str]:
    """A flip-flop's inputs in order. Raises `ValueError` unless each does one plain job."""
    aig = Aig()
    literals = aig.variables(len(inputs))
    jobs = {}
    for job, inverted in (("next_state", 0), ("clear", 1), ("preset", 1), ("clocked_on", 0)):
        if text := attribute(group, job):
            literal = parse_function(text, inputs)(aig, *literals)
            jobs[job] = inputs[literals.index(literal ^ inverted)]
    if sorted(jobs.values()) != sorted(inputs):
        raise ValueError("an input has no job, or two")
    return jobs


@functools.cache
def _truth_table(function: Function, inputs: int) -> str:
    """The output for each row of inputs, counting up with the last input fastest."""
    if inputs > _MAX_INPUTS:
        raise ValueError("too many inputs")
    aig = Aig()
    return "".join(str(function(aig, *row)) for row in itertools.product((0, 1), repeat=inputs))
