"""What the built-in flow needs to know of each Nangate45 cell, read from the Liberty file."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from evoharness.eda_flow.nangate45 import liberty_path

DONT_USE = ("AOI211_X1", "OAI211_X1")
"""OpenROAD-flow-scripts avoids these, whose pins are hard to reach."""

_TYPICAL_SLEW_ROW = 2
_DELAY_PER_SLEW = 0.25
"""About how much a slow edge adds to the next cell's delay, across the library's tables."""


@dataclass(frozen=True)
class Arc:
    """A straight line through the delay table from one input pin to one output pin."""

    input: int
    output: int
    intrinsic_ns: float
    ns_per_ff: float


@dataclass(frozen=True)
class Cell:
    name: str
    area_um2: float
    inputs: tuple[str, ...]
    inputs_ff: tuple[float, ...]
    outputs: dict[str, str]
    """Each output pin's function, as Liberty writes it."""
    text: str

    @functools.cached_property
    def functions(self) -> tuple[Callable[..., int], ...]:
        """Each output of a gate, bit by bit. Liberty's expressions are Python's once `!` is `~`."""
        texts = [{"1": "-1"}.get(text, text).replace("!", "~") for text in self.outputs.values()]
        return tuple(eval(f"lambda {', '.join(self.inputs)}: {text}", {}) for text in texts)

    @functools.cached_property
    def arcs(self) -> tuple[Arc, ...]:
        """Good enough to choose buffers and sizes. A register has one, from its clock to Q."""
        pins = _pins(self.text)
        ends = (
            [("CK", "Q")] if "CK" in pins else [(i, o) for o in self.outputs for i in self.inputs]
        )
        return tuple(
            Arc(self.inputs.index(i), list(self.outputs).index(o), *_delay_line(pins[o], i))
            for i, o in ends
        )


@dataclass(frozen=True)
class Library:
    header: str
    cells: dict[str, Cell]

    def subset(self, names: Iterable[str]) -> str:
        """A Liberty file of these cells alone, which a tool reads in a fraction of the time."""
        return self.header + "".join(self.cells[name].text for name in sorted(names)) + "}\n"

    def sizes(self, name: str) -> list[Cell]:
        """The usable cells of the same function, weakest first."""
        family = name.rpartition("_X")[0] + "_X"
        return [c for n, c in self.cells.items() if n.startswith(family) and n not in DONT_USE]


@functools.cache
def library() -> Library:
    header, *texts = liberty_path().read_text().rpartition("}")[0].split("  cell (")
    cells = [_cell(f"  cell ({text}") for text in texts]
    # The flow gives every wire its load, so no tool should add a guess of its own.
    return Library(re.sub("default_wire_load .*", "", header), {cell.name: cell for cell in cells})


def _cell(text: str) -> Cell:
    pins = _pins(text)
    inputs = {name: pin for name, pin in pins.items() if _attribute(pin, "direction") == "input"}
    return Cell(
        name=text[text.index("(") + 1 : text.index(")")],
        area_um2=float(_attribute(text, "area")),
        inputs=tuple(inputs),
        inputs_ff=tuple(float(_attribute(pin, "capacitance")) for pin in inputs.values()),
        outputs={n: _attribute(pin, "function") for n, pin in pins.items() if n not in inputs},
        text=text,
    )


def _pins(cell: str) -> dict[str, str]:
    return {pin[: pin.index(")")]: pin for pin in cell.split("\tpin (")[1:]}


def _attribute(text: str, name: str) -> str:
    found = re.search(rf'\t{name}\s*: "?([^";]*)', text)
    return found[1] if found else ""


def _delay_line(output_pin: str, related: str) -> tuple[float, float]:
    """The mean of a rising and a falling output, each under its slowest condition."""
    groups = [g for g in output_pin.split("timing ()") if _attribute(g, "related_pin") == related]
    intrinsic_ns = ns_per_ff = 0.0
    for edge in ("rise", "fall"):
        lines = [(*_line(g, f"cell_{edge}"), _line(g, f"{edge}_transition")[1]) for g in groups]
        delay_ns, delay_slope, slew_slope = max(lines)
        intrinsic_ns += delay_ns / 2
        ns_per_ff += (delay_slope + _DELAY_PER_SLEW * slew_slope) / 2
    return intrinsic_ns, ns_per_ff


def _line(group: str, table: str) -> tuple[float, float]:
    _, loads, *rows = re.findall(r'"(.*?)"', group.partition(f"\t{table}(")[2].partition("}")[0])
    xs, ys = ([float(n) for n in text.split(",")] for text in (loads, rows[_TYPICAL_SLEW_ROW]))
    slope = (ys[4] - ys[1]) / (xs[4] - xs[1])
    return ys[1] - slope * xs[1], slope
