"""Builds a buffer tree on each heavily loaded net, by its readers' places and urgency."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evoharness.eda_flow.constraints.paths import End, PathGroups
from evoharness.eda_flow.netlists.netlist import Gate, Netlist
from evoharness.eda_flow.netlists.wires import Point, wire_ff
from evoharness.eda_flow.technology.cells import Cell, Role
from evoharness.eda_flow.technology.technology import Technology

_LEAST_GAIN_NS = 0.005
_FASTEST_BUFFER_NS = 0.02
_UNTIMED_NS = -1e3
"""What remains of a path that does not count."""
_MOST_READERS = 24
"""Wires are timed as plain capacitances, which holds only while they stay short."""


class _Reader(NamedTuple):
    """A gate's pin, or a new buffer with the readers behind it."""

    remaining_ns: float
    """The longest delay from here to the end of a path."""
    load_ff: float
    place: Point
    pin: tuple[int, int] = (0, 0)
    buffer: str = ""
    behind: Sequence["_Reader"] = ()


def add_buffers(
    netlist: Netlist,
    centres: Sequence[Point],
    technology: Technology,
    groups: PathGroups,
    period_ns: float = 0.0,
) -> tuple[Netlist, list[Point]]:
    """Works back from the ends of the paths, so that each reader's urgency is known.

    That depends on where a path starts, so it is kept for each group of starts. `period_ns` is
    about what the design will reach, and tells how urgent a path of more or fewer cycles is.
    """
    library, trees, gates = technology.library, _Trees(technology), netlist.gates
    reaching, untimed = _groups_reaching(netlist, groups), [_UNTIMED_NS] * len(groups.starts)
    readers: defaultdict[int, list[_Reader]] = defaultdict(list)
    ahead_ns: dict[int, list[float]] = {}

    def urgency(net: int, by_group: list[float]) -> float:
        if reaching is None:
            return by_group[0]
        return max([by_group[group] for group in reaching.get(net, ())], default=_UNTIMED_NS)

    def read(index: int, pin: int, load_ff: float, by_group: list[float]) -> None:
        net = gates[index].inputs[pin]
        readers[net].append(_Reader(urgency(net, by_group), load_ff, centres[index], (index, pin)))
        ahead_ns[net] = list(map(max, ahead_ns[net], by_group)) if net in ahead_ns else by_group

    for end, by_group in _margins_ns(groups, technology.times.setup_ns, period_ns).items():
        if end.kind == "port":
            ahead_ns[end.key] = by_group
        else:
            for index, pin in netlist.pins_at(end):
                read(index, pin, library.cells[gates[index].cell].inputs_ff[pin], by_group)
    for index in reversed(range(len(gates))):
        gate, remaining_ns = gates[index], dict[int, list[float]]()
        cell = library.cells[gate.cell]
        for net, (drive, pins_ns) in zip(gate.outputs, _drives(cell), strict=False):
            after_ns = ahead_ns.get(net) or [0.0] * len(untimed)
            if pins_ns and net in readers:
                worst_ns = urgency(net, after_ns)
                readers[net], tree_ns = trees.build(readers[net], centres[index], drive)
                after_ns = [tree_ns + (ns - worst_ns) for ns in after_ns]
            for pin, own_ns in () if gate.is_register else pins_ns:
                through_ns = [own_ns + ns for ns in after_ns]
                was_ns = remaining_ns.get(pin)
                remaining_ns[pin] = list(map(max, was_ns, through_ns)) if was_ns else through_ns
        for pin, by_group in remaining_ns.items():
            read(index, pin, cell.inputs_ff[pin], by_group)
    return _connect(netlist, centres, readers)


@functools.cache
def _drives(cell: Cell) -> list[tuple[float, list[tuple[int, float]]]]:
    """For each output: its delay for each femtofarad, and that from each input with no load."""
    of_outputs = ([arc for arc in cell.arcs if arc.output == n] for n in range(len(cell.outputs)))
    return [
        (max([a.ns_per_ff for a in arcs], default=0), [(a.input, a.intrinsic_ns) for a in arcs])
        for arcs in of_outputs
    ]


def _groups_reaching(netlist: Netlist, groups: PathGroups) -> dict[int, set[int]] | None:
    """None if there is only one."""
    if len(groups.starts) == 1:
        return None
    reaching = defaultdict[int, set[int]](set)
    for group, starts in enumerate(groups.starts):
        for net in starts:
            reaching[net].add(group)
    for gate in netlist.gates:
        if not gate.is_register:
            found = set[int]().union(*[reaching[net] for net in gate.inputs])
            reaching.update(dict.fromkeys(gate.outputs, found))
    return reaching


def _margins_ns(groups: PathGroups, setup_ns: float, period_ns: float) -> dict[End, list[float]]:
    """How long before the end of a cycle each end needs its data, from each group of starts."""
    margins_ns: dict[End, list[float]] = {}
    for ends, spans in zip(groups.ends, zip(*groups.spans, strict=True), strict=False):
        for end, outside_ns in ends.items():
            own_ns = outside_ns if end.kind == "port" else setup_ns
            found = [
                own_ns + span.margin_ns - (span.cycles - 1) * period_ns if span else _UNTIMED_NS
                for span in spans
            ]
            margins_ns[end] = list(map(max, margins_ns.get(end, found), found))
    return margins_ns


class _Trees:
    def __init__(self, technology: Technology) -> None:
        self._technology = technology
        self._buffers = [
            (cell.arcs[0].intrinsic_ns, cell.arcs[0].ns_per_ff, cell.inputs_ff[0], cell.name)
            for cell in technology.library.with_role(Role.BUFFER)
        ]

    def build(
        self, readers: list[_Reader], place: Point, ns_per_ff: float
    ) -> tuple[list[_Reader], float]:
        """Puts the least urgent readers behind buffers, level by level, while that gains."""

        def timed(direct: list[_Reader]) -> tuple[float, float, list[_Reader]]:
            loaded_ns = ns_per_ff * self._load_ff(direct, place)
            return max([reader.remaining_ns for reader in direct]) + loaded_ns, loaded_ns, direct

        best_ns, loaded_ns, readers = timed(readers)
        scale = self._technology.delay_scale
        while loaded_ns > scale * _FASTEST_BUFFER_NS:
            readers = sorted(readers, key=lambda reader: -reader.remaining_ns)
            options = [
                readers[:kept]
                + [self._buffer(group, place, ns_per_ff) for group in _groups(readers[kept:])]
                for kept in (0, 1, 2, 4, 8)
                if kept < len(readers)
            ]
            option = min(map(timed, options), key=lambda option: option[0])
            if option[0] > best_ns - scale * _LEAST_GAIN_NS and len(readers) <= _MOST_READERS:
                break
            best_ns, loaded_ns, readers = option
        return readers, best_ns

    def _load_ff(self, readers: Sequence[_Reader], place: Point) -> float:
        pins_ff = sum([reader.load_ff for reader in readers])
        return wire_ff([place, *[reader.place for reader in readers]], self._technology) + pins_ff

    def _buffer(self, group: list[_Reader], driver: Point, ns_per_ff: float) -> _Reader:
        """A buffer beside the driver spares it the wire; one of many belongs among its readers."""
        place = driver
        if len(group) > _MOST_READERS // 2:
            place = min([reader.place for reader in group], key=lambda p: math.dist(p, driver))
        load_ff = self._load_ff(group, place)
        _, delay_ns, pin_ff, name = min(
            [
                (
                    own_ns + drive * load_ff + ns_per_ff * pin_ff,
                    own_ns + drive * load_ff,
                    pin_ff,
                    name,
                )
                for own_ns, drive, pin_ff, name in self._buffers
            ]
        )
        remaining_ns = max([reader.remaining_ns for reader in group]) + delay_ns
        return _Reader(remaining_ns, pin_ff, place, buffer=name, behind=group)


def _groups(readers: list[_Reader]) -> list[list[_Reader]]:
    """Halves the readers across their longer side until each part is small enough."""
    if len(readers) <= _MOST_READERS:
        return [readers]
    spans = [max(axis) - min(axis) for axis in zip(*[r.place for r in readers], strict=True)]
    axis = spans.index(max(spans))
    readers = sorted(readers, key=lambda reader: reader.place[axis])
    return _groups(readers[: len(readers) // 2]) + _groups(readers[len(readers) // 2 :])


def _connect(
    netlist: Netlist, centres: Sequence[Point], readers: dict[int, list[_Reader]]
) -> tuple[Netlist, list[Point]]:
    nets = [*netlist.port_nets("input"), *(n for gate in netlist.gates for n in gate.outputs)]
    fresh = itertools.count(max(nets, default=0) + 1)
    with_trees = {net for net, direct in readers.items() for reader in direct if reader.buffer}
    gates, names = list(netlist.gates), dict(netlist.names)
    added: defaultdict[int, list[tuple[Gate, Point]]] = defaultdict(list)
    for index, gate in enumerate(netlist.gates):
        branches = [(net, readers[net]) for net in gate.outputs if net in with_trees]
        for net, direct in branches:
            for reader in direct:
                if reader.buffer:
                    branches.append((buffered := next(fresh), list(reader.behind)))
                    added[index].append((Gate(reader.buffer, (net,), (buffered,)), reader.place))
                    if net in names:
                        names[buffered] = names[net]
                else:
                    owner, pin = reader.pin
                    inputs = gates[owner].inputs
                    gates[owner] = gates[owner]._replace(
                        inputs=(*inputs[:pin], net, *inputs[pin + 1 :])
                    )
    placed = []
    for index, pair in enumerate(zip(gates, centres, strict=True)):
        placed.append(pair)
        placed += added.get(index, ())
    return replace(netlist, gates=tuple(g for g, _ in placed), names=names), [p for _, p in placed]
