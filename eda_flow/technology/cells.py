"""A library cell. Its role is found from what it computes, never from its name."""

import itertools
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from evoharness.eda_flow.logic.aig import Function
from evoharness.eda_flow.technology.liberty import parse_function

_MOST_SWAPPED = 6


class Role(Enum):
    """Each value ends the sentence "The library has no ..."."""

    PHYSICAL = "cell without an output"
    TIE = "cell that gives a constant"
    BUFFER = "buffer"
    INVERTER = "inverter"
    XOR = "exclusive or"
    MUX = "multiplexer"
    GATE = "logic gate"
    HALF_ADDER = "half adder"
    FULL_ADDER = "full adder"
    SEVERAL_GATES = "other cell with several outputs"
    FLIP_FLOP = "rising-edge flip-flop"


_BY_TRUTH_TABLES: dict[tuple[str, ...], Role] = {
    (): Role.PHYSICAL,
    ("0",): Role.TIE,
    ("1",): Role.TIE,
    ("0", "1"): Role.TIE,
    ("01",): Role.BUFFER,
    ("10",): Role.INVERTER,
    ("0110",): Role.XOR,
    ("1001",): Role.XOR,
    ("00011011",): Role.MUX,
    ("0001", "0110"): Role.HALF_ADDER,
    ("00010111", "01101001"): Role.FULL_ADDER,
}


def role_of(truth_tables: tuple[str, ...]) -> Role:
    other = Role.GATE if len(truth_tables) == 1 else Role.SEVERAL_GATES
    return _BY_TRUTH_TABLES.get(truth_tables, other)


class Line(NamedTuple):
    """A straight line through a delay table, with what the output's slew adds to the next cell."""

    intrinsic_ns: float
    ns_per_ff: float


class Arc(NamedTuple):
    """From one input pin to one output pin. Its own two figures are the means of both edges."""

    input: int
    output: int
    falling: Line
    rising: Line

    @property
    def intrinsic_ns(self) -> float:
        return (self.falling.intrinsic_ns + self.rising.intrinsic_ns) / 2

    @property
    def ns_per_ff(self) -> float:
        return (self.falling.ns_per_ff + self.rising.ns_per_ff) / 2


class Transition(NamedTuple):
    """One edge at an input that causes one at an output. 1 is a rising edge."""

    input: int
    input_edge: int
    output: int
    output_edge: int
    line: Line


class Control(NamedTuple):
    """An asynchronous pin."""

    value: int
    """What it forces the state to: 0 for a clear, and 1 for a preset."""
    active_high: bool


@dataclass(frozen=True)
class FlipFlop:
    """The state is what the cell's first output shows, whatever Liberty calls it."""

    variables: tuple[str, str]
    """The names of the state and of its inverse."""
    next_state: str
    """An expression of the cell's inputs and those two."""
    controls: tuple[Control, ...]
    """The clear comes before the preset."""
    ties: tuple[int, ...]
    """The values at which its scan and enable pins make it a plain flip-flop."""
    inverts: bool
    """Whether the state is the inverse of the data."""


@dataclass(frozen=True, eq=False)
class Cell:
    name: str
    area_um2: float
    role: Role
    inputs: tuple[str, ...]
    """A flip-flop's are its data, its controls, the pins to be tied, and its clock."""
    inputs_ff: tuple[float, ...]
    outputs: tuple[str, ...]
    """An adder's carry comes before its sum, and a flip-flop's state before its inverse."""
    expressions: tuple[str, ...]
    """Of each output: from the inputs, or from a flip-flop's variables."""
    truth_tables: tuple[str, ...]
    flip_flop: FlipFlop | None
    dont_use: bool
    """Whether the library says so, or has made it for a purpose such as isolation."""
    arcs: tuple[Arc, ...]
    """Good enough to choose buffers and sizes. A flip-flop has one, from its clock."""
    setup_ns: float
    text: str
    """As Liberty in nanoseconds and femtofarads, with only what a setup check needs."""

    @property
    def is_flip_flop(self) -> bool:
        return self.flip_flop is not None

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        operands = self.flip_flop.variables if self.flip_flop else self.inputs
        return tuple(parse_function(text, operands) for text in self.expressions)

    @cached_property
    def transitions(self) -> list[Transition]:
        """In the same order for every size of a cell."""
        return [
            Transition(arc.input, 1 if self.flip_flop else edge ^ inverts, arc.output, edge, line)
            for arc in self.arcs
            for inverts in ([0] if self.flip_flop else self._senses(arc))
            for edge, line in enumerate((arc.falling, arc.rising))
        ]

    @cached_property
    def symmetries(self) -> list[tuple[int, ...]]:
        """The orders of its inputs that give the same outputs, its own order first."""
        count = len(self.inputs)
        if self.flip_flop or count > _MOST_SWAPPED:
            return [tuple(range(count))]
        rows = {row: n for n, row in enumerate(itertools.product((0, 1), repeat=count))}
        return [
            order
            for order in itertools.permutations(range(count))
            if all(
                table[n] == table[rows[tuple([row[pin] for pin in order])]]
                for table in self.truth_tables
                for row, n in rows.items()
            )
        ]

    def _senses(self, arc: Arc) -> list[int]:
        """0 if the output can follow the input, and 1 if it can oppose it."""
        table, step = self.truth_tables[arc.output], 1 << (len(self.inputs) - 1 - arc.input)
        lows = (row for row in range(len(table)) if not row & step)
        return sorted({int(table[row]) for row in lows if table[row] != table[row + step]})

    @cached_property
    def behaviour(self) -> object:
        """Equal for cells that can replace each other, pin for pin."""
        if flip_flop := self.flip_flop:
            return flip_flop.controls, flip_flop.ties, flip_flop.inverts
        return self.truth_tables
