"""Finds the ports, registers, pins and clocks that an SDC's patterns name."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from evoharness.eda_flow.constraints.arguments import Unsupported, items
from evoharness.eda_flow.constraints.constraints import Kind, Point

PINS: dict[Kind, tuple[str, ...]] = {
    "clock_pin": ("CK", "CLK", "CP", "C", "clocked_on"),
    "output": ("Q", "QN", "Q_N"),
    "data": ("D", "next_state"),
    "control": (
        "RN", "SN", "RESET_B", "SET_B", "RESETN", "SETN", "RSTB", "SETB", "CDN", "SDN", "CLR",
        "CLRN", "PRE", "PRN", "clear", "preset",
    ),
}  # fmt: skip
"""A register has no cell yet, so it answers to the usual names of each pin."""


@dataclass(frozen=True)
class DesignNames:
    """What a baseline has, bit by bit."""

    top: str
    clock: str | None
    reset: str | None
    inputs: list[str]
    outputs: list[str]
    registers: dict[str, str | None]
    """Each by its flattened name, such as `u.acc[3]`, with the port of its clock."""
    macro_pins: list[Point] = field(default_factory=list)
    """Each goes by a name such as `u.ram/Q[3]`, and counts as a register of its own."""


class Objects:
    """A script sees each as a handle such as `@12`, which means the same in each of its runs."""

    def __init__(self, design: DesignNames) -> None:
        self.design = design
        self._handles: dict[Point, str] = {}
        self._points: dict[str, Point] = {}
        self._ports = {bit: {bit, _word(bit)} for bit in (*design.inputs, *design.outputs)}
        self._registers = {name: _spellings(name) for name in design.registers}
        self._macro_pins = [
            (point, *point.name.rpartition("/")[::2]) for point in design.macro_pins
        ]

    def handles(self, points: Iterable[Point]) -> list[str]:
        found = {self._handles.setdefault(p, f"@{len(self._handles)}"): p for p in points}
        self._points |= found
        return list(found)

    def behind(self, handle: str) -> Point | None:
        return self._points.get(handle)

    def ports(self, matches: Callable[[str], object]) -> list[Point]:
        return [
            Point("port", bit) for bit, names in self._ports.items() if any(map(matches, names))
        ]

    def registers(self, matches: Callable[[str], object]) -> list[Point]:
        named = self._registers.items()
        return [Point("register", name) for name, names in named if any(map(matches, names))]

    def find(
        self, kind: str, pattern: str, clocks: Collection[str], options: Collection[str] = ()
    ) -> list[Point]:
        """`kind` is that of a `get_` command. `options` are its flags."""
        if kind == "clocks":
            return [Point("clock", name) for name in filter(matcher(pattern, options), clocks)]
        if kind == "ports":
            return self.ports(matcher(pattern, options))
        if kind == "cells":
            matches = matcher(pattern, options)
            pins = self._pins_of_macros(matches, matcher("*"))
            return self.registers(matches) + [Point("register", point.name) for point in pins]
        cell, _, pin = pattern.rpartition("/")
        if not cell:
            return []
        is_cell, is_pin = matcher(cell, options), matcher(pin, options)
        return pins_of(self.registers(is_cell), is_pin) + self._pins_of_macros(is_cell, is_pin)

    def _pins_of_macros(
        self, is_cell: Callable[[str], object], is_pin: Callable[[str], object]
    ) -> list[Point]:
        return [
            point
            for point, cell, pin in self._macro_pins
            if any(map(is_cell, _paths(cell))) and (is_pin(pin) or is_pin(_word(pin)))
        ]

    def in_list(
        self,
        text: str,
        kinds: Sequence[str],
        clocks: Collection[str],
        unmatched: Callable[[str], None],
        options: Collection[str] = (),
    ) -> list[Point]:
        """The objects of a list of handles and patterns. A pattern takes the first kind it fits."""
        points: list[Point] = []
        for item in items(text):
            if point := self.behind(item):
                points.append(point)
                continue
            searches = (self.find(kind, item, clocks, options) for kind in kinds)
            if found := next(filter(None, searches), None):
                points += found
            else:
                unmatched(item)
        return list(dict.fromkeys(points))

    def filtered(self, points: list[Point], expression: str) -> list[Point]:
        """Takes tests of a name, a direction or `is_sequential`, joined by `&&`."""
        for test in expression.split("&&"):
            found = re.fullmatch(r'[\s(]*@?(\w+)\s*(?:([=!])[=~]\s*"?([^\s"()|]+)"?)?[\s)]*', test)
            key, sign, value = found.groups("") if found else ("", "", "")
            if key.lower() in ("name", "full_name") and value:
                kinds = ("ports", "cells", "pins")
                named = {p[:2] for kind in kinds for p in self.find(kind, value, ())}
                named |= {("clock", p.name) for p in points if matcher(value)(p.name)}
                passing = {point for point in points if point[:2] in named}
            elif key.lower() in ("direction", "port_direction") and value:
                is_input = value.lower() in ("in", "input")
                passing = {point for point in points if self._is_input(point) == is_input}
            elif key.lower() == "is_sequential":
                passing = set(points) if value.lower() in ("", "true", "1") else set()
            else:
                raise Unsupported(f"the filter `{test.strip()}` is not supported")
            points = [point for point in points if (point in passing) != (sign == "!")]
        return points

    def _is_input(self, point: Point) -> bool:
        return point.name in self.design.inputs if point.kind == "port" else point.kind != "output"


def pins_of(registers: Sequence[Point], matches: Callable[[str], object]) -> list[Point]:
    spelt = {kind: pin for kind, pins in PINS.items() if (pin := next(filter(matches, pins), ""))}
    return [Point(kind, cell.name, pin) for cell in registers for kind, pin in spelt.items()]


def matcher(pattern: str, options: Collection[str] = ()) -> Callable[[str], object]:
    """Brackets stand for themselves, and `*` goes through the levels of the hierarchy."""
    if "-regexp" not in options:
        # Yosys names a flip-flop like `acc[3]$_DFF_P_`.
        pattern = re.sub(r"(?<=.)\$_[\w*]*$", "", pattern.replace("\\", ""))
        pattern = re.escape(re.sub(r"\*+", "*", pattern)).replace(r"\*", ".*").replace(r"\?", ".")
    below = "(?:.*/)?" * ("-hierarchical" in options)
    try:
        return re.compile(f"{below}(?:{pattern})", re.I if "-nocase" in options else 0).fullmatch
    except re.error as error:
        raise Unsupported(f"`{pattern}` is not a regular expression: {error}") from None


def instance_name(register: str) -> str:
    """What most tools call a register: `u/acc_reg[3]` for `u.acc[3]`."""
    word = _word(register)
    return _with_slashes(word) + "_reg" * (not is_macro_pin(word)) + register[len(word) :]


def is_macro_pin(name: str) -> bool:
    return "/" in name


def _with_slashes(name: str) -> str:
    """A generate loop's scope is no level of the hierarchy."""
    return re.sub(r"(?<!\])\.", "/", name)


def _paths(name: str) -> set[str]:
    joined = (name.replace(".", sign) for sign in "./_")
    return {*joined, _with_slashes(name), re.sub(r"[\[\]]", "_", name).replace(".", "/")}


def _word(name: str) -> str:
    return re.sub(r"(\[(-?\d+|\*)\])+$", "", name)


def _spellings(register: str) -> set[str]:
    """With and without `_reg` and its indices, and with each way of joining a hierarchy."""
    word = _word(register)
    indices = register[len(word) :]
    ends = {"", indices, indices.rpartition("[")[0], re.sub(r"[\[\]]", "_", indices)}
    return {path + suffix + end for path in _paths(word) for suffix in ("", "_reg") for end in ends}
