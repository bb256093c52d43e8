"""Reads one `cell` group: what the cell does, how slow it is, and its text for the tools."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from evoharness.eda_flow.technology.cells import Arc, Cell, FlipFlop, Line, Role, role_of
from evoharness.eda_flow.technology.functions import read_flip_flop, truth_table
from evoharness.eda_flow.technology.liberty import (
    Group,
    arguments,
    attribute,
    children,
    is_set,
    parse_function,
)
from evoharness.eda_flow.technology.tables import Table, Tables

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NOT_PLAIN = {"latch", "statetable", "ff_bank", "latch_bank", "bus", "bundle", "memory"}
_NOT_FOR_LOGIC = (
    "dont_use", "is_isolation_cell", "is_level_shifter", "always_on", "pad_cell", "is_macro_cell",
)  # fmt: skip
_SETUP_TIMING = re.compile(
    r"combinational(_rise|_fall)?|rising_edge|clear|preset"
    r"|(setup|recovery|non_seq_setup)_(rising|falling)"
)
_SENSES = ("positive_unate", "negative_unate", "non_unate")
_CAPACITANCES = ("capacitance", "rise_capacitance", "fall_capacitance")
_DELAY_PER_SLEW = 0.25
"""About how much a slow edge adds to the next cell's delay."""


class _Timing(NamedTuple):
    related_pin: str
    kind: str
    group: Group
    tables: dict[str, Table]


class CellReader:
    """`is_plain` is false for a latch, a three-state cell, a clock gate, a macro and their like."""

    def __init__(self, group: Group, tables: Tables, default_input_capacitance: float) -> None:
        self.name, self._group, self._tables = "".join(arguments(group)), group, tables
        self._default_capacitance = default_input_capacitance
        pins = {name: pin for pin in children(group, "pin") for name in arguments(pin)}
        self._pins = {n: p for n, p in pins.items() if attribute(p, "direction") != "internal"}
        self.area_um2 = float(attribute(group, "area") or 0)
        self._flip_flop: FlipFlop | None = None
        self.is_plain = False
        with suppress(ValueError):
            self._read_functions()
            self.is_plain = True

    def _read_functions(self) -> None:
        inputs, outputs = (
            {n: pin for n, pin in self._pins.items() if attribute(pin, "direction") == direction}
            for direction in ("input", "output")
        )
        flip_flops = children(self._group, "ff")
        if (
            any(child.id in _NOT_PLAIN for child in self._group.children)
            or any(attribute(pin, "three_state") for pin in outputs.values())
            or not all(map(_IDENTIFIER.fullmatch, [self.name, *self._pins]))
            or (outputs and len(inputs) + len(outputs) < len(self._pins))
            or len(flip_flops) > 1
        ):
            raise ValueError("not a plain cell")
        self._expressions = {name: attribute(pin, "function") for name, pin in outputs.items()}
        self.inputs = operands = tuple(inputs)
        if flip_flops:
            found = read_flip_flop(flip_flops[0], inputs, self._expressions)
            self._flip_flop, self.inputs, self._outputs = found
            operands = self._flip_flop.variables
        tables = {name: truth_table(text, operands) for name, text in self._expressions.items()}
        if not flip_flops:
            self._outputs = tuple(sorted(outputs, key=tables.__getitem__))
        self._truth_tables = tuple(tables[name] for name in self._outputs)
        self.role = Role.FLIP_FLOP if flip_flops else role_of(self._truth_tables)

    def fanout_of_four(self) -> tuple[float, float] | None:
        """An inverter's delay and slew, in a chain in which each drives four like itself."""
        timings = list(self._timings(self._outputs[0]))
        delays, slews = (
            [table for t in timings for kind, table in t.tables.items() if kind.startswith(starts)]
            for starts in ("cell_", ("rise_transition", "fall_transition"))
        )
        if not delays or not slews:
            return None
        load_ff, slew_ns = 4 * self.input_ff(self.inputs[0]), 0.0
        for _ in range(4):
            slew_ns = sum(table.at(slew_ns, load_ff) for table in slews) / len(slews)
        return sum(table.at(slew_ns, load_ff) for table in delays) / len(delays), slew_ns

    def input_ff(self, pin: str) -> float:
        given = [
            float(text) for name in _CAPACITANCES if (text := attribute(self._pins[pin], name))
        ]
        return self._tables.ff_per_unit * next(iter(given), self._default_capacitance)

    def cell(self, slew_ns: float) -> Cell | None:
        """At a typical slew. None if a delay or a setup time is missing: it would count as 0."""
        timings = {pin: list(self._timings(pin)) for pin in self._pins}
        ends = [(i, o) for o in range(len(self._outputs)) for i in range(len(self.inputs))]
        arcs, setup_ns = [], 0.0
        for i, o in [(len(self.inputs) - 1, 0)] if self._flip_flop else ends:
            related = [t for t in timings[self._outputs[o]] if t.related_pin == self.inputs[i]]
            if (lines := _delay_lines(related, slew_ns)) is None:
                return None
            arcs.append(Arc(i, o, *lines))
        if self._flip_flop:
            setups = [t for t in timings[self.inputs[0]] if t.kind == "setup_rising"]
            if not setups:
                return None
            setup_ns = max(
                table.at(slew_ns, slew_ns) for t in setups for table in t.tables.values()
            )
        return Cell(
            name=self.name,
            area_um2=self.area_um2,
            role=self.role,
            inputs=self.inputs,
            inputs_ff=tuple(map(self.input_ff, self.inputs)),
            outputs=self._outputs,
            expressions=tuple(self._expressions[name] for name in self._outputs),
            truth_tables=self._truth_tables,
            flip_flop=self._flip_flop,
            dont_use=any(is_set(self._group, name) for name in _NOT_FOR_LOGIC),
            arcs=tuple(arcs),
            setup_ns=setup_ns,
            text="".join(self._text(timings)),
        )

    def _timings(self, pin: str) -> Iterator[_Timing]:
        for group in children(self._pins[pin], "timing"):
            kind = attribute(group, "timing_type") or "combinational"
            if _SETUP_TIMING.fullmatch(kind) and (tables := self._tables.of(group)):
                for related in attribute(group, "related_pin").split():
                    if related in self._pins:
                        yield _Timing(related, kind, group, tables)

    def _text(self, timings: dict[str, list[_Timing]]) -> Iterator[str]:
        yield f"cell ({self.name}) {{ area : {self.area_um2};\n"
        for group in children(self._group, "ff"):
            yield f"ff ({', '.join(arguments(group))}) {{\n"
            for job in ("next_state", "clocked_on", "clear", "preset"):
                if text := attribute(group, job):
                    yield f'{job} : "{text}";\n'
            yield "}\n"
        for name in (name for name in self._pins if name in (*self.inputs, *self._outputs)):
            yield f"pin ({name}) {{\n"
            if name in self._outputs:
                yield f'direction : output; function : "{self._expressions[name]}";\n'
            else:
                yield f"direction : input; capacitance : {self.input_ff(name):.10g};\n"
            if self._flip_flop and name == self.inputs[-1]:
                yield "clock : true;\n"
            for kind in _CAPACITANCES[name not in self._outputs :]:
                if text := attribute(self._pins[name], kind):
                    yield f"{kind} : {self._tables.ff_per_unit * float(text):.10g};\n"
            for timing in timings[name]:
                yield from self._timing_text(timing)
            yield "}\n"
        yield "}\n"

    def _timing_text(self, timing: _Timing) -> Iterator[str]:
        yield f'timing () {{ related_pin : "{timing.related_pin}"; timing_type : {timing.kind};\n'
        if (sense := attribute(timing.group, "timing_sense")) in _SENSES:
            yield f"timing_sense : {sense};\n"
        # A condition on anything but pins is dropped, so that the arc always counts.
        with suppress(ValueError):
            parse_function(when := attribute(timing.group, "when"), tuple(self._pins))
            yield f'when : "{when}";\n'
        yield from (table.text(kind) for kind, table in timing.tables.items())
        yield "}\n"


def _delay_lines(timings: list[_Timing], slew_ns: float) -> list[Line] | None:
    """Of a falling and a rising output, each under its slowest condition."""
    found = []
    for delay, slew in (("cell_fall", "fall_transition"), ("cell_rise", "rise_transition")):
        lines = [
            (*timing.tables[delay].line(slew_ns), *timing.tables[slew].line(slew_ns))
            for timing in timings
            if timing.tables.keys() >= {delay, slew}
        ]
        if not lines:
            return None
        delay_ns, delay_slope, own_slew_ns, slew_slope = max(lines)
        found.append(
            Line(
                delay_ns + _DELAY_PER_SLEW * (own_slew_ns - slew_ns),
                delay_slope + _DELAY_PER_SLEW * slew_slope,
            )
        )
    return found
