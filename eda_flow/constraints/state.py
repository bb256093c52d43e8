"""What the commands of an SDC have said so far."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from evoharness.eda_flow.constraints.arguments import Unsupported
from evoharness.eda_flow.constraints.constraints import Clock, Driver, PathException, Point
from evoharness.eda_flow.constraints.objects import Objects
from evoharness.eda_flow.constraints.times import Times

Command = Callable[["State", Sequence[str]], Sequence[str] | None]
"""Takes the arguments, and returns the result of a query."""
HOLD_ONLY = "it is only for hold checks, and changes no figure"


@dataclass
class State:
    objects: Objects
    times: Times
    """Its units are the SDC's."""
    line: int = 0
    command: str = ""
    clocks: dict[str, Clock] = field(default_factory=dict)
    latencies_ns: dict[tuple[str, bool], float] = field(default_factory=dict)
    """By the clock, and by whether it is the source's."""
    uncertainties_ns: dict[tuple[str, str], float] = field(default_factory=dict)
    transitions_ns: dict[str, float] = field(default_factory=dict)
    clock_groups: list[list[list[Point]]] = field(default_factory=list)
    delays_ns: defaultdict[tuple[str, str], dict[tuple[str, bool, str, str], float]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """By direction and bit; then by clock, falling edge, `min` or `max`, and `rise` or `fall`."""
    drivers: dict[str, Driver] = field(default_factory=dict)
    loads_ff: dict[tuple[str, bool], float] = field(default_factory=dict)
    """By bit, and by whether it is the wire's."""
    derate: float = 1.0
    exceptions: list[PathException] = field(default_factory=list)
    max_delays: dict[int, PathException] = field(default_factory=dict)
    """The paths of each `set_max_delay`, by its line."""
    notes: defaultdict[tuple[str, str], list[int]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """The lines of each remark, by the command and the remark."""
    faults: list[tuple[int, str]] = field(default_factory=list)
    """Each with its line, or with 0."""

    def note(self, reason: str) -> None:
        self.notes[self.command, reason].append(self.line)

    def refuse(self, reason: str) -> None:
        self.faults.append((self.line, f"{self.command}: {reason}"))

    def ns(self, value: float) -> float:
        return value * self.times.ns_per_unit

    def points(self, text: str, *kinds: str) -> list[Point]:
        """A pattern in the list is looked for among these kinds of object, in this order."""

        def unmatched(pattern: str) -> None:
            self.refuse(f"`{pattern}` matches none of the {' or '.join(kinds)}")

        points = self.objects.in_list(text, kinds, self.clocks, unmatched)
        if not text.strip():
            self.note("ignored, since a list of its objects is empty")
        return points

    def clock_names(self, text: str) -> list[str]:
        """A clock's port stands for the clock."""
        names = []
        for point in self.points(text, "clocks", "ports"):
            clocks = self.clocks.values()
            found = [c.name for c in clocks if point in (Point("clock", c.name), *c.sources)]
            if not found:
                raise Unsupported(f"`{point.name}` is not a clock")
            names += found
        return names

    def port_bits(self, text: str, direction: str) -> list[str]:
        """Ports of the other direction may be among them, as `*` gives, but not alone."""
        design, points = self.objects.design, self.points(text, "ports")
        wanted = set(design.inputs if direction == "input" else design.outputs)
        bits = [point.name for point in points if point.kind == "port" and point.name in wanted]
        if wrong := [point for point in points if point.kind != "port" or not bits]:
            raise Unsupported(f"`{wrong[0].name}` is not an {direction} port")
        if len(bits) < len(points):
            self.note(f"some of its ports are not {direction}s")
        return bits
