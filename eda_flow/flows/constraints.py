"""The timing constraints under which a design is measured, as portable SDC.

Every word is made from the typed constraints. None of the user's own Tcl is passed on.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from evoharness.eda_flow.constraints.constraints import (
    Clock,
    Constraints,
    PathException,
    Point,
    PortDelay,
)
from evoharness.eda_flow.constraints.objects import instance_name, is_macro_pin
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.constrained import find_by_name
from evoharness.eda_flow.frontend.registers import RegisterGraph

T = TypeVar("T")
_QUERIES = {"port": "get_ports", "clock": "get_clocks"}
_LATENCY_COMMENT = (
    "# After clock-tree synthesis, give this clock the tree's latency: set_clock_latency."
)
_PINS = {"clock_pin": "CK", "output": "Q", "data": "D"}


def register_names(
    constraints: Constraints, graph: RegisterGraph, spell: Callable[[str], str] = instance_name
) -> dict[str, str]:
    """What a tool will call each register that the constraints name, of those that `graph` has."""
    points = [point for clock in constraints.clocks for point in clock.sources]
    points += [clock.derivation.source for clock in constraints.clocks if clock.derivation]
    names = [*constraints.named_registers, *(p.name for p in points if p.is_register)]
    found = find_by_name(names, graph).items()
    return {name: spell(graph.names[v]) for name, v in found if v in graph.registers}


def sdc(
    design: Design,
    constraints: Constraints,
    period_ns: float,
    registers: Mapping[str, str],
    *,
    virtual_io_clock: bool = True,
    through_controls: bool = False,
    for_scoring: bool = False,
) -> str:
    """Once a clock tree exists, the `virtual_clocks` must be given its latency.

    With `through_controls`, OpenSTA times paths from registers on through set and clear pins.
    With `for_scoring`, the paths that do not count towards fmax are false.
    """
    writer = _Writer(constraints, period_ns, registers, virtual_io_clock, for_scoring)
    lines = [*writer.clocks(), *writer.ports(), *writer.exceptions()]
    if through_controls:
        lines.append("set ::sta_preset_clear_arcs_enabled 1")
    if through_controls and design.reset:
        reset = f"[get_ports {{{design.reset.name}}}]"
        lines.append(f"set_false_path -from {reset} -through [all_registers -output_pins]")
    return "\n".join(lines) + "\n"


def handed_over_sdc(
    design: Design, constraints: Constraints, period_ns: float, graph: RegisterGraph
) -> str:
    """For the source of `graph`, in the user's own flow. An SDC's ports keep their own clocks."""
    notes = "".join("# " + re.sub(r"[\s\\]", " ", note) + "\n" for note in constraints.notes)
    return notes + sdc(
        design,
        constraints,
        period_ns,
        register_names(constraints, graph),
        virtual_io_clock=not constraints.from_sdc,
        through_controls=graph.has_driven_controls,
    )


def virtual_clocks(constraints: Constraints) -> list[str]:
    """The one that takes the place of the design's own at its ports, and the related others."""
    taken, name = {clock.name for clock in constraints.clocks}, "io_clock"
    while name in taken:
        name += "_"
    return [name, *(c.name for c in constraints.clocks[1:] if c.related and not c.sources)]


@dataclass
class _Writer:
    constraints: Constraints
    period_ns: float
    registers: Mapping[str, str]
    virtual_io_clock: bool
    for_scoring: bool
    io_clock: str = field(init=False)

    def __post_init__(self) -> None:
        main = self.constraints.clock.name
        self.io_clock = virtual_clocks(self.constraints)[0] if self.virtual_io_clock else main

    def clocks(self) -> Iterator[str]:
        constraints, main, times = self.constraints, self.constraints.clock, self.constraints.times
        if (times.ns_per_unit, times.ff_per_unit) != (1, 1):
            yield f"# The units are {times.ns_per_unit:g} ns and {times.ff_per_unit:g} fF."
        yield f"create_clock -name {_word(main.name)} {self._shape(main)}{self._sources(main)}"
        if self.virtual_io_clock:
            yield _LATENCY_COMMENT
            yield f"create_clock -name {self.io_clock} {self._shape(main)}"
        for clock in self._further_clocks():
            name, sources = _word(clock.name), self._sources(clock)
            add = " -add" * bool(sources)
            made = clock.derivation
            if made and sources and (source := self._objects([made.source])):
                origin = f"-source {source} -master_clock {_word(made.master)} {made.options}"
                yield f"create_generated_clock -name {name} {origin}{add}{sources}"
            else:
                yield f"create_clock -name {name} {self._shape(clock)}{add}{sources}"
        for clock in constraints.clocks:
            if clock.latency_ns:
                latency = self._time(clock.latency_ns)
                yield f"set_clock_latency -source {latency} {self._clocks(clock.name)}"
        for launch, capture, ns in constraints.uncertainties:
            between = f"-from {self._clocks(launch)} -to " if launch else ""
            yield f"set_clock_uncertainty -setup {self._time(ns)} {between}{self._clocks(capture)}"
        if (ns_given := constraints.clock_transition_ns) is not None and main.sources:
            yield f"set_clock_transition {self._time(ns_given)} [get_clocks {_word(main.name)}]"
        if constraints.derate != 1:
            yield f"set_timing_derate -late {constraints.derate:g}"

    def ports(self) -> Iterator[str]:
        constraints = self.constraints
        if not constraints.from_sdc:
            delay = f"{self._time(constraints.times.io_delay_ns)} -clock {self.io_clock}"
            yield f"set_input_delay {delay} [all_inputs -no_clocks]"
            yield f"set_output_delay {delay} [all_outputs]"
        hidden = set() if self.for_scoring else set(constraints.cut_ports)
        for direction, given in (("input", constraints.inputs), ("output", constraints.outputs)):
            shown = {bit: delays for bit, delays in given.items() if bit not in hidden}
            unowned = {b: tuple(d._replace(register="") for d in of_b) for b, of_b in shown.items()}
            for delays, ports in _by_value(unowned):
                for index, port_delay in enumerate(delays):
                    add = " -add_delay" * bool(index)
                    for options in self._delay_options(port_delay):
                        yield f"set_{direction}_delay {options}{add} {ports}"
        for load_ff, ports in _by_value(constraints.loads_ff):
            yield f"set_load {load_ff / constraints.times.ff_per_unit:g} {ports}"
        for (transition_ns, cell, pin, from_pin), ports in _by_value(constraints.drivers):
            transition = self._time(transition_ns)
            if not cell:
                yield f"set_input_transition {transition} {ports}"
                continue
            named = {"-lib_cell": cell, "-pin": pin, "-from_pin": from_pin}
            options = " ".join(f"{option} {_word(name)}" for option, name in named.items() if name)
            edges = f"-input_transition_rise {transition} -input_transition_fall {transition}"
            yield f"set_driving_cell {options} {edges} {ports}"

    def exceptions(self) -> Iterator[str]:
        for e in (*self.constraints.exceptions, *self._uncounted()):
            words = [
                "set_false_path" if e.multiplier is None else f"set_multicycle_path {e.multiplier}"
            ]
            words += [f"-{option}" for option in (e.check, e.counts) if option]
            sides = [(e.starts, e.start_edge, "from"), (e.ends, e.end_edge, "to")]
            written = {
                f"-{edge}_{side}" if edge else f"-{side}": self._objects(points, side)
                for points, edge, side in sides
                if points
            }
            if all(written.values()):
                yield " ".join([*words, *itertools.chain(*written.items())])

    def _uncounted(self) -> Iterator[PathException]:
        others = self.constraints.clocks[1:] if self.for_scoring else ()
        if unrelated := tuple(Point("clock", c.name) for c in others if not c.related):
            yield from (PathException(unrelated, ()), PathException((), unrelated))
        if real := tuple(Point("clock", c.name) for c in others if c.related and c.sources):
            yield PathException(real, real)

    def _further_clocks(self) -> Iterable[Clock]:
        """Without an SDC, they are only those of the ports that a cut has made."""
        return self.constraints.clocks[1:] if self.constraints.from_sdc or self.for_scoring else ()

    def _shape(self, clock: Clock) -> str:
        scale, unit_ns = 1.0, self.constraints.times.ns_per_unit
        # Rounded apart, related periods would drift against each other.
        if clock.related:
            scale = round(self.period_ns / unit_ns, 4) * unit_ns / self.constraints.clock.period_ns
        period, rise, fall = (
            scale * ns / unit_ns for ns in (clock.period_ns, clock.rise_ns, clock.fall_ns)
        )
        text = (
            f"-period {period:.4f}" if clock is self.constraints.clock else f"-period {period:.10g}"
        )
        if (clock.rise_ns, 2 * clock.fall_ns) == (0, clock.period_ns):
            return text
        return f"{text} -waveform {{{rise:.10g} {fall:.10g}}}"

    def _sources(self, clock: Clock) -> str:
        return f" {self._objects(clock.sources)}".rstrip()

    def _delay_options(self, delay: PortDelay) -> Iterator[str]:
        name = self.io_clock if delay.clock == self.constraints.clock.name else _word(delay.clock)
        clock = f"-clock {name}{' -clock_fall' * delay.falling}"
        if delay.min_ns == delay.max_ns:
            yield f"{self._time(delay.max_ns)} {clock}"
            return
        yield f"{self._time(delay.max_ns)} -max {clock}"
        if delay.min_ns is not None:
            yield f"{self._time(delay.min_ns)} -min {clock}"

    def _time(self, ns: float) -> str:
        return f"{ns / self.constraints.times.ns_per_unit:g}"

    def _clocks(self, name: str) -> str:
        return self._objects([Point("clock", name)])

    def _objects(self, points: Iterable[Point], side: str = "") -> str:
        """Empty if the source has none of them."""
        names = defaultdict[str, dict[str, None]](dict)
        for point in points:
            for query, name in self._spelt(point, side):
                names[query][name] = None
        lists = [_query(query, found) for query, found in names.items()]
        return f"[list {' '.join(lists)}]" if len(lists) > 1 else "".join(lists)

    def _spelt(self, point: Point, side: str) -> Iterator[tuple[str, str]]:
        if point == Point("clock", self.constraints.clock.name):
            yield from (("get_clocks", name) for name in (point.name, self.io_clock))
        elif not point.is_register:
            yield _QUERIES[point.kind], point.name
        elif point.name not in self.registers and self.for_scoring:
            cut = {"from": self.constraints.inputs, "to": self.constraints.outputs}.get(side, {})
            yield from (
                ("get_ports", bit) for bit, (d, *_) in cut.items() if d.register == point.name
            )
        else:
            cell = self.registers.get(point.name) or instance_name(point.name)
            pin = _PINS.get(point.kind, point.pin) if self.for_scoring else point.pin
            if is_macro_pin(point.name) or point.kind == "register":
                yield "get_pins" if is_macro_pin(point.name) else "get_cells", cell
            else:
                yield "get_pins", f"{cell}/{pin}"


def _by_value(by_bit: Mapping[str, T]) -> Iterator[tuple[T, str]]:
    """Each value, with a query for the ports that have it."""
    bits = defaultdict(list)
    for bit, value in by_bit.items():
        bits[value].append(bit)
    return ((value, _query("get_ports", names)) for value, names in bits.items())


def _query(command: str, names: Iterable[str]) -> str:
    return f"[{command} {{{' '.join(map(_harmless, names))}}}]"


def _word(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else f"{{{_harmless(name)}}}"


def _harmless(name: str) -> str:
    """An escaped name may hold anything. Between braces, these characters do nothing."""
    return re.sub(r"[^\w./:\[\]$*-]", "?", name)
