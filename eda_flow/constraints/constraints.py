"""The one value under which a design is timed. Times are in nanoseconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal, NamedTuple, Self

from evoharness.eda_flow.constraints.times import Times

Kind = Literal["port", "clock", "register", "clock_pin", "output", "data", "control", "other"]
"""The four after `register` are its pins; `control` is an asynchronous set or clear."""
Edge = Literal["", "rise", "fall"]


class Point(NamedTuple):
    """Something that an SDC can name. Ports and registers go bit by bit, as in the baseline."""

    kind: Kind
    name: str
    pin: str = ""
    """How the SDC spells a pin."""

    @property
    def is_register(self) -> bool:
        return self.kind not in ("port", "clock", "other")


@dataclass(frozen=True)
class Derivation:
    source: Point
    master: str
    options: str
    """Of `create_generated_clock`, such as `-divide_by 2`."""


@dataclass(frozen=True)
class Clock:
    name: str
    period_ns: float
    rise_ns: float
    fall_ns: float
    sources: tuple[Point, ...] = ()
    """A virtual clock has none."""
    derivation: Derivation | None = None
    latency_ns: float = 0.0
    related: bool = True
    """Whether it speeds up with the design's clock. If not, none of its paths count."""

    def cycles_of(self, main: "Clock") -> Fraction:
        """Its period in those of the design's clock."""
        ratio = self.period_ns / main.period_ns
        if ratio < 1:
            return 1 / Fraction(1 / ratio).limit_denominator(64)
        return Fraction(ratio).limit_denominator(64)


class PortDelay(NamedTuple):
    """The time that is used outside a port: after a clock's edge, or before it."""

    clock: str
    falling: bool
    max_ns: float
    min_ns: float | None = None
    """For hold checks, which only a routed flow makes."""
    register: str = ""
    """For a port that is a register's pin: that register, whose exceptions then apply."""


class Driver(NamedTuple):
    """What drives an input port: a library cell, or else an ideal edge."""

    transition_ns: float
    cell: str = ""
    pin: str = ""
    from_pin: str = ""


@dataclass(frozen=True)
class PathException:
    """A false or multicycle path. A side that names nothing takes every start, or every end."""

    starts: tuple[Point, ...]
    ends: tuple[Point, ...]
    multiplier: int | None = None
    """None for a false path."""
    counts: Literal["", "start", "end"] = ""
    """Whose clock's cycles the multiplier counts, if the SDC says."""
    check: Literal["", "setup", "hold"] = ""
    start_edge: Edge = ""
    end_edge: Edge = ""


class Uncertainty(NamedTuple):
    launch: str
    """Empty for any clock."""
    capture: str
    ns: float


@dataclass(frozen=True)
class Constraints:
    times: Times
    clocks: tuple[Clock, ...]
    """The design's own comes first. Only the ratios of the related ones' periods matter."""
    inputs: dict[str, tuple[PortDelay, ...]] = field(default_factory=dict)
    outputs: dict[str, tuple[PortDelay, ...]] = field(default_factory=dict)
    """By bit, such as `a[3]`. Any other has the technology's delay on the design's clock."""
    exceptions: tuple[PathException, ...] = ()
    uncertainties: tuple[Uncertainty, ...] = ()
    drivers: dict[str, Driver] = field(default_factory=dict)
    loads_ff: dict[str, float] = field(default_factory=dict)
    clock_transition_ns: float | None = None
    derate: float = 1.0
    notes: tuple[str, ...] = ()
    """What the SDC has that changes no figure, and what it leaves out."""
    from_sdc: bool = False
    has_period: bool = False
    """Whether the SDC gives the design's clock one."""
    cut_ports: tuple[str, ...] = ()
    """Bits that the flow sees as ports, and the user's design does not have."""

    @classmethod
    def default(cls, times: Times, clock_port: str | None) -> Self:
        sources = (Point("port", clock_port),) if clock_port else ()
        return cls(times, (Clock("core_clock", 1.0, 0.0, 0.5, sources),))

    @property
    def clock(self) -> Clock:
        return self.clocks[0]

    @property
    def can_relax(self) -> bool:
        """Whether any path might have more than a cycle, or not count."""
        return bool(self.exceptions) or len(self.clocks) > 1

    @property
    def named_registers(self) -> list[str]:
        """Those that a false or multicycle path names, if only for hold."""
        points = (point for e in self.exceptions for point in (*e.starts, *e.ends))
        return list(dict.fromkeys(point.name for point in points if point.is_register))

    def input_delays(self, bit: str) -> tuple[PortDelay, ...]:
        return self.inputs.get(bit) or (self._default_delay,)

    def output_delays(self, bit: str) -> tuple[PortDelay, ...]:
        return self.outputs.get(bit) or (self._default_delay,)

    @property
    def _default_delay(self) -> PortDelay:
        return PortDelay(self.clock.name, False, self.times.io_delay_ns)

    def clock_at(self, source: str) -> str:
        """The name of the clock on a port or register, or else of an unrelated clock."""
        named = (c.name for c in self.clocks if any(point.name == source for point in c.sources))
        return next(named, f"{source}_unrelated")

    def with_cut_ports(
        self, inputs: Mapping[str, PortDelay], outputs: Mapping[str, PortDelay]
    ) -> Self:
        """Adds ports by bit. A clock that is not known yet is related to no other."""
        used = {delay.clock for delay in (*inputs.values(), *outputs.values())}
        unknown = sorted(used - {clock.name for clock in self.clocks})
        return replace(
            self,
            clocks=(*self.clocks, *(Clock(name, 1.0, 0.0, 0.5, related=False) for name in unknown)),
            inputs=self.inputs | {bit: (delay,) for bit, delay in inputs.items()},
            outputs=self.outputs | {bit: (delay,) for bit, delay in outputs.items()},
            cut_ports=(*self.cut_ports, *inputs, *outputs),
        )
