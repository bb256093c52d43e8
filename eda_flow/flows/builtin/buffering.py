"""Builds a buffer tree on each heavily loaded net, by its readers' places and urgency."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evoharness.eda_flow.flows.builtin.netlist import Gate, Netlist
from evoharness.eda_flow.flows.builtin.wires import Point, wire_ff
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.technology import Technology

_LEAST_GAIN_NS = 0.005
_FASTEST_BUFFER_NS = 0.02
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
    netlist: Netlist, centres: Sequence[Point], technology: Technology
) -> tuple[Netlist, list[Point]]:
    """Works back from the ends of the paths, so that each reader's urgency is known."""
    library, trees, setup_ns = technology.library, _Trees(technology), technology.times.setup_ns
    readers: defaultdict[int, list[_Reader]] = defaultdict(list)
    for index, gate in enumerate(netlist.gates):
        if gate.is_register:
            for pin, net in enumerate(gate.data_inputs):
                load_ff = library.cells[gate.cell].inputs_ff[pin]
                readers[net].append(_Reader(setup_ns, load_ff, centres[index], (index, pin)))
    outputs = set(netlist.port_nets("output"))
    for index, gate in reversed(list(enumerate(netlist.gates))):
        cell, place = library.cells[gate.cell], centres[index]
        remaining_ns = [0.0] * len(gate.inputs)
        for output, net in enumerate(gate.outputs):
            arcs = [arc for arc in cell.arcs if arc.output == output]
            after_ns = technology.times.io_delay_ns if net in outputs else 0.0
            if arcs and net in readers:
                drive = max([arc.ns_per_ff for arc in arcs])
                readers[net], after_ns = trees.build(readers[net], place, drive)
            for arc in arcs:
                remaining_ns[arc.input] = max(remaining_ns[arc.input], arc.intrinsic_ns + after_ns)
        if not gate.is_register:
            for pin, net in enumerate(gate.inputs):
                reader = _Reader(remaining_ns[pin], cell.inputs_ff[pin], place, (index, pin))
                readers[net].append(reader)
    return _connect(netlist, centres, readers)


class _Trees:
    def __init__(self, technology: Technology) -> None:
        self._technology = technology
        self._buffers = {cell: cell.arcs[0] for cell in technology.library.with_role(Role.BUFFER)}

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
        delay_ns = {
            c: arc.intrinsic_ns + arc.ns_per_ff * load_ff for c, arc in self._buffers.items()
        }
        cell = min(delay_ns, key=lambda cell: delay_ns[cell] + ns_per_ff * cell.inputs_ff[0])
        remaining_ns = max([reader.remaining_ns for reader in group]) + delay_ns[cell]
        return _Reader(remaining_ns, cell.inputs_ff[0], place, buffer=cell.name, behind=group)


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
    inputs = [list(gate.inputs) for gate in netlist.gates]
    names = dict(netlist.names)
    added: defaultdict[int, list[tuple[Gate, Point]]] = defaultdict(list)
    for index, gate in enumerate(netlist.gates):
        branches = [(net, readers.get(net, [])) for net in gate.outputs]
        for net, direct in branches:
            for reader in direct:
                if reader.buffer:
                    branches.append((buffered := next(fresh), list(reader.behind)))
                    added[index].append((Gate(reader.buffer, (net,), (buffered,)), reader.place))
                    if net in names:
                        names[buffered] = names[net]
                else:
                    inputs[reader.pin[0]][reader.pin[1]] = net
    placed = []
    for index, gate in enumerate(netlist.gates):
        placed += [(gate._replace(inputs=tuple(inputs[index])), centres[index]), *added[index]]
    return replace(netlist, gates=tuple(g for g, _ in placed), names=names), [p for _, p in placed]
