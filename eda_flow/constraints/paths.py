"""How long the constraints give each path: its starts and ends, in groups that are timed alike."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeVar

from evoharness.eda_flow.constraints.constraints import (
    Clock,
    Constraints,
    PathException,
    Point,
    PortDelay,
)

K = TypeVar("K")
_ANY, _BY_CLOCK, _BY_NAME = range(3)
"""How closely one side of an exception names a start or an end."""


class Span(NamedTuple):
    """A path meets a period if its delay and the margin fit into this many cycles."""

    cycles: float
    margin_ns: float
    multicycle: bool = False


class End(NamedTuple):
    kind: Literal["port", "data", "control"]
    key: int


class _Side(NamedTuple):
    """All that the timing of a path takes from its start, or from its end."""

    clock: str
    falling: bool
    named_by: frozenset[int]


@dataclass(frozen=True)
class PathGroups:
    starts: list[dict[int, float]]
    ends: list[dict[End, float]]
    """Each member has the delay outside its port, or 0. It may be in several groups."""
    spans: list[list[Span | None]]
    """From each group of starts to each group of ends. None where paths do not count."""

    @property
    def cycles(self) -> set[float]:
        """Of all spans, with infinity for paths that do not count."""
        return {span.cycles if span else math.inf for row in self.spans for span in row}


def group_paths(
    constraints: Constraints,
    inputs: Mapping[int, str],
    outputs: Mapping[int, str],
    registers: Mapping[int, Sequence[str]],
) -> PathGroups:
    """Takes each port's bit and each register's names, under keys of the caller's.

    A register that stands for several has all their names, and is timed as each of them.
    """
    exceptions = [e for e in constraints.exceptions if e.check != "hold"]
    start_names, end_names = (
        _index(e.starts for e in exceptions),
        _index(e.ends for e in exceptions),
    )
    starts: defaultdict[_Side, dict[int, float]] = defaultdict(dict)
    ends: defaultdict[_Side, dict[End, float]] = defaultdict(dict)

    def add_start(key: int, bit: str, delay: PortDelay) -> None:
        named_by = start_names["port", bit] | start_names["register", delay.register]
        _join(starts[_Side(delay.clock, delay.falling, frozenset(named_by))], {key: delay.max_ns})

    def add_end(end: End, bit: str, delay: PortDelay) -> None:
        pin = "control" if end.kind == "control" else "data"
        named_by = end_names["port", bit] | end_names["register", delay.register]
        named_by |= end_names[pin, delay.register]
        _join(ends[_Side(delay.clock, delay.falling, frozenset(named_by))], {end: delay.max_ns})

    for key, bit in inputs.items():
        for delay in constraints.input_delays(bit):
            add_start(key, bit, delay)
    for key, bit in outputs.items():
        for delay in constraints.output_delays(bit):
            add_end(End("port", key), bit, delay)
    for key, names in registers.items():
        for name in names or [""]:
            delay = PortDelay(constraints.clock.name, False, 0.0, register=name)
            add_start(key, "", delay)
            add_end(End("data", key), "", delay)
            add_end(End("control", key), "", delay)

    at_ends = {end: _matches(exceptions, end, at_start=False) for end in ends}
    rows: defaultdict[tuple[Span | None, ...], dict[int, float]] = defaultdict(dict)
    for start, members in starts.items():
        at_start = _matches(exceptions, start, at_start=True)
        row = []
        for end, at_end in at_ends.items():
            both = sorted(at_start.keys() & at_end.keys())
            applying = [(exceptions[i], at_start[i], at_end[i]) for i in both]
            row.append(_span(constraints, start, end, applying))
        _join(rows[tuple(row)], members)
    return PathGroups(list(rows.values()), list(ends.values()), list(map(list, rows)))


def all_spans(constraints: Constraints) -> set[Span]:
    """Between all that the constraints tell apart, whether or not any logic joins them."""
    registers = {key: [name] for key, name in enumerate(("", *constraints.named_registers))}
    inputs = dict(enumerate(constraints.inputs, len(registers)))
    groups = group_paths(constraints, inputs, dict(enumerate(constraints.outputs)), registers)
    return {span for row in groups.spans for span in row if span}


def _join(group: dict[K, float], members: Mapping[K, float]) -> None:
    for key, delay_ns in members.items():
        group[key] = max(delay_ns, group.get(key, delay_ns))


def _index(sides: Iterable[Sequence[Point]]) -> defaultdict[tuple[str, str], set[int]]:
    naming = defaultdict[tuple[str, str], set[int]](set)
    for index, points in enumerate(sides):
        for point in points:
            naming[point.kind, point.name].add(index)
    return naming


def _matches(exceptions: list[PathException], side: _Side, *, at_start: bool) -> dict[int, int]:
    """How closely each exception that applies at this start or end names it."""
    found = {}
    for index, e in enumerate(exceptions):
        points, edge = (e.starts, e.start_edge) if at_start else (e.ends, e.end_edge)
        if index in side.named_by:
            found[index] = _BY_NAME
        elif not points:
            found[index] = _ANY
        elif Point("clock", side.clock) in points and edge != ("rise" if side.falling else "fall"):
            found[index] = _BY_CLOCK
    return found


def _span(
    constraints: Constraints,
    start: _Side,
    end: _Side,
    applying: list[tuple[PathException, int, int]],
) -> Span | None:
    clocks, main = {clock.name: clock for clock in constraints.clocks}, constraints.clock
    launch, capture = clocks[start.clock], clocks[end.clock]
    # A virtual clock stands for the design's own, as the logic outside sees it.
    is_own = any(clock is main or not clock.sources for clock in (launch, capture))
    if not (is_own and launch.related and capture.related):
        return None
    if any(exception.multiplier is None for exception, _, _ in applying):
        return None
    launched, captured = launch.cycles_of(main), capture.cycles_of(main)
    step = Fraction(
        math.gcd(launched.numerator, captured.numerator),
        math.lcm(launched.denominator, captured.denominator),
    )
    gap = captured * _phase(capture, end.falling) - launched * _phase(launch, start.falling)
    # The closest exception decides, as in SDC's order of precedence, and then the tightest.
    options = [
        (
            (at_start != _BY_NAME, at_end != _BY_NAME, at_start != _BY_CLOCK, at_end != _BY_CLOCK),
            ((e.multiplier or 1) - 1) * (launched if e.counts == "start" else captured),
        )
        for e, at_start, at_end in applying
    ]
    added = min(options)[1] if options else 0
    given = {(u.launch, u.capture): u.ns for u in constraints.uncertainties}
    uncertainty_ns = given.get((launch.name, capture.name), given.get(("", capture.name), 0.0))
    margin_ns = uncertainty_ns + launch.latency_ns - capture.latency_ns
    cycles = (gap % step or step) + added
    return Span(float(cycles), margin_ns, added > 0 or cycles > 1)


def _phase(clock: Clock, falling: bool) -> Fraction:
    """Where in its period a clock has an edge."""
    edge_ns = clock.fall_ns if falling else clock.rise_ns
    return Fraction(edge_ns / clock.period_ns).limit_denominator(200)
