"""A cell library: which cell to use for what, and how slow each is."""

import functools
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from evoharness.eda_flow.technology import liberty
from evoharness.eda_flow.technology.cells import Cell, Role, read_cell
from evoharness.eda_flow.technology.liberty import Group, arguments, attribute, children, numbers
from evoharness.errors import UsageError

_SCALES = {"ns": 1.0, "ps": 1e-3, "ff": 1.0, "pf": 1e3}
_TYPICAL_SLEW_ROW = 2
_LIGHT_LOAD_COLUMN, _HEAVY_LOAD_COLUMN = 1, 4
_DELAY_PER_SLEW = 0.25
"""About how much a slow edge adds to the next cell's delay."""


class Arc(NamedTuple):
    """A straight line through the delay table from one input pin to one output pin."""

    input: int
    output: int
    intrinsic_ns: float
    ns_per_ff: float


class Library:
    def __init__(self, name: str, text: bytes, dont_use: Sequence[str]) -> None:
        self.name = name
        try:
            self._group = liberty.parse(text)
            self._ns = _unit(attribute(self._group, "time_unit") or "1ns")
            load_unit = children(self._group, "capacitive_load_unit")
            self._ff = _unit("".join(word for unit in load_unit for word in arguments(unit)))
            groups = children(self._group, "cell")
            if not groups:
                raise ValueError("It has no cells.")
            cells = [read_cell(group, self._ff) for group in groups]
        except ValueError as error:
            raise UsageError(f"Cannot read the Liberty file of {name}. {error}") from error
        self.names = {arguments(group)[0] for group in groups}
        """Of every cell."""
        self.cells = {cell.name: cell for cell in cells if cell}
        """Those whose role is known."""
        allowed = (c for n, c in self.cells.items() if not any(fnmatchcase(n, p) for p in dont_use))
        self.usable = sorted(allowed, key=lambda cell: cell.area_um2)
        """Those that the built-in flow may choose, the smallest first."""
        self.arcs = functools.cache(self._arcs)
        self._text = functools.cache(lambda name: liberty.write([self.cells[name].group]))

    def with_role(self, role: Role, *controls: str) -> list[Cell]:
        """The usable cells, the smallest first."""
        if cells := [c for c in self.usable if c.role is role and c.controls == controls]:
            return cells
        pins = f" with an active-low {' and '.join(controls)}" if controls else ""
        raise UsageError(f"The library {self.name} has no {role.value}{pins}.")

    def sizes(self, name: str) -> list[Cell]:
        """The usable cells that can replace this one, the smallest first."""
        cell = self.cells[name]
        alike = self.with_role(cell.role, *cell.controls)
        return [other for other in alike if other.truth_tables == cell.truth_tables]

    def subset(self, names: Iterable[str]) -> str:
        """A Liberty file of these cells alone, which a tool reads in a fraction of the time."""
        header = liberty.write(child for child in self._group.children if child.id != "cell")
        return f"library (cells) {{\n{header}{''.join(map(self._text, sorted(names)))}}}\n"

    def _arcs(self, name: str) -> list[Arc]:
        """Good enough to choose buffers and sizes. A flip-flop has one, from its clock."""
        cell = self.cells[name]
        pins = {name: pin for pin in children(cell.group, "pin") for name in arguments(pin)}
        ends = [(i, o) for o in range(len(cell.outputs)) for i in range(len(cell.inputs))]
        return [
            Arc(i, o, *self._delay_line(pins[cell.outputs[o]], cell.inputs[i]))
            for i, o in ([(len(cell.inputs) - 1, 0)] if cell.is_flip_flop else ends)
        ]

    def _delay_line(self, output: Group, pin: str) -> tuple[float, float]:
        """The mean of a rising and a falling output, each under its slowest condition."""
        timings = [t for t in children(output, "timing") if attribute(t, "related_pin") == pin]
        intrinsic_ns = ns_per_ff = 0.0
        for edge in ("rise", "fall"):
            delay_ns, delay_slope, slew_slope = max(
                (*self._line(delays), self._line(slews)[1])
                for timing in timings
                for delays in children(timing, f"cell_{edge}")
                for slews in children(timing, f"{edge}_transition")
            )
            intrinsic_ns += delay_ns / 2
            ns_per_ff += (delay_slope + _DELAY_PER_SLEW * slew_slope) / 2
        return intrinsic_ns, ns_per_ff

    def _line(self, table: Group) -> tuple[float, float]:
        """The intercept and the slope against the load, of a table with a row for each slew."""
        loads, times = numbers(table, "index_2")[0], numbers(table, "values")[_TYPICAL_SLEW_ROW]
        light, heavy = _LIGHT_LOAD_COLUMN, _HEAVY_LOAD_COLUMN
        slope = (times[heavy] - times[light]) / (loads[heavy] - loads[light])
        return self._ns * (times[light] - slope * loads[light]), self._ns / self._ff * slope


def _unit(text: str) -> float:
    """How many nanoseconds or femtofarads."""
    found = re.fullmatch(rf"([\d.]+) *({'|'.join(_SCALES)})", text.lower())
    if found is None:
        raise ValueError(f"It has no known unit of time or of capacitance, but {text!r}.")
    return float(found[1]) * _SCALES[found[2]]
