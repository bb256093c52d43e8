"""A netlist as arrays, timed with straight-line delays for rising and falling edges.

An *edge* is twice a net, plus one if it rises. A table has a row for each gate, pin or arc, and a
column for each size.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.constraints.paths import PathGroups
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.technology.technology import Technology

NEVER_NS = -1e3
"""The arrival of an edge that a group of starts does not reach."""

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


class Paths(NamedTuple):
    """Those from one group of starts. The last three have an entry for each end that counts."""

    launches_ns: Floats
    """For each edge."""
    blocked_ns: Floats
    """For each arc: `NEVER_NS` for that of a register which is not in the group, and else 0."""
    ends: Ints
    margins_ns: Floats
    cycles: Floats

    def periods_ns(self, arrivals_ns: Floats) -> Floats:
        return np.divide(arrivals_ns[self.ends] + self.margins_ns, self.cycles)


class Kind(NamedTuple):
    """The gates of one cell, with a row of input nets for each."""

    gates: Ints
    inputs: Ints


class Graph:
    def __init__(
        self,
        netlist: Netlist,
        wires_ff: Mapping[int, float],
        technology: Technology,
        groups: PathGroups,
    ) -> None:
        library, gates, members = technology.library, netlist.gates, defaultdict(list)
        levels: dict[int, int] = defaultdict(int)
        gate_levels = np.zeros(len(gates), np.intp)
        for index, gate in enumerate(gates):
            members[gate.cell].append(index)
            behind = () if gate.is_register else map(levels.__getitem__, gate.inputs)
            gate_levels[index] = level = 1 + max(behind, default=0)
            for net in gate.outputs:
                levels[net] = level
        sizes = {name: library.sizes(name) for name in members}
        width = max(map(len, sizes.values()))
        self.sizes = {name: (cells + cells[-1:] * width)[:width] for name, cells in sizes.items()}
        """The cell in each column. A short list of sizes repeats its last."""
        self.first_sizes = np.zeros(len(gates), np.intp)
        self.areas_um2 = np.zeros((len(gates), width))
        self.kinds: dict[str, Kind] = {}
        pins, pins_ff = [np.zeros((2, 0), np.intp)], [np.zeros((0, width))]
        arcs, lines = [np.zeros((3, 0), np.intp)], [np.zeros((0, width, 2))]
        for name, cells in self.sizes.items():
            indices, some = np.array(members[name]), [gates[index] for index in members[name]]
            inputs = np.array([gate.inputs for gate in some], np.intp)
            outputs = np.array([gate.outputs for gate in some], np.intp)
            self.kinds[name] = Kind(indices, inputs)
            self.first_sizes[indices] = sizes[name].index(library.cells[name])
            self.areas_um2[indices] = [cell.area_um2 for cell in cells]
            for pin in range(len(some[0].data_inputs)):
                pins.append(np.stack([indices, inputs[:, pin]]))
                pins_ff.append(np.tile([cell.inputs_ff[pin] for cell in cells], (len(some), 1)))
            for sized in zip(*(cell.transitions for cell in cells), strict=True):
                pin, pin_edge, output, output_edge, _ = sized[0]
                ends = 2 * inputs[:, pin] + pin_edge, 2 * outputs[:, output] + output_edge
                arcs.append(np.stack([indices, *ends]))
                lines.append(np.tile([one.line for one in sized], (len(some), 1, 1)))

        (self.pin_gate, self.pin_net), self.pin_ff = np.hstack(pins), np.vstack(pins_ff)
        table = np.hstack(arcs)
        by_level = gate_levels[table[0]].argsort(kind="stable")
        self.arc_gate, self.source, self.target = table[:, by_level]
        steps = np.flatnonzero(np.diff(gate_levels[self.arc_gate])) + 1
        self.levels = list(itertools.starmap(slice, itertools.pairwise([0, *steps, len(by_level)])))
        self.intrinsic_ns, self.ns_per_ff = np.vstack(lines)[by_level].transpose(2, 0, 1).copy()

        self.nets = 1 + max([TRUE, *netlist.port_nets("input"), *levels])
        self.wires_ff = np.zeros(self.nets)
        self.wires_ff[list(wires_ff)] = list(wires_ff.values())
        setup_ns = technology.times.setup_ns
        found = (self._paths(netlist, groups, n, setup_ns) for n in range(len(groups.starts)))
        self.paths = [paths for paths in found if len(paths.ends)]

    def loads_ff(self, sizes: Ints) -> Floats:
        """Of each net."""
        pins_ff = chosen(self.pin_ff, sizes[self.pin_gate])
        return self.wires_ff + np.bincount(self.pin_net, pins_ff, self.nets)

    def delays_ns(self, sizes: Ints) -> Floats:
        """Of each arc."""
        own, loads_ff = sizes[self.arc_gate], self.loads_ff(sizes)[self.target >> 1]
        delays_ns: Floats = chosen(self.intrinsic_ns, own) + chosen(self.ns_per_ff, own) * loads_ff
        return delays_ns

    def arrivals_ns(self, paths: Paths, delays_ns: Floats) -> Floats:
        """Of each edge."""
        arrivals_ns, delays_ns = paths.launches_ns.copy(), delays_ns + paths.blocked_ns
        for arcs in self.levels:
            through_ns = arrivals_ns[self.source[arcs]] + delays_ns[arcs]
            np.maximum.at(arrivals_ns, self.target[arcs], through_ns)
        return arrivals_ns

    def required_ns(self, delays_ns: Floats, period_ns: float) -> Floats:
        """By when each edge must arrive for that period."""
        earliest_ns = np.full(2 * self.nets, -NEVER_NS)
        for paths in self.paths:
            required_ns = np.full(2 * self.nets, -NEVER_NS)
            np.minimum.at(required_ns, paths.ends, paths.cycles * period_ns - paths.margins_ns)
            for arcs in reversed(self.levels):
                through_ns = required_ns[self.target[arcs]] - delays_ns[arcs]
                np.minimum.at(required_ns, self.source[arcs], through_ns)
            reached = self.arrivals_ns(paths, delays_ns) > NEVER_NS / 2
            np.minimum(earliest_ns, required_ns, out=earliest_ns, where=reached)
        return earliest_ns

    def latest_ns(self, delays_ns: Floats) -> Floats:
        """The arrival of each edge from any group of starts."""
        found = [self.arrivals_ns(paths, delays_ns) for paths in self.paths]
        return functools.reduce(np.maximum, found, np.full(2 * self.nets, NEVER_NS))

    def period_ns(self, delays_ns: Floats) -> float:
        needed = (paths.periods_ns(self.arrivals_ns(paths, delays_ns)) for paths in self.paths)
        return max((float(periods_ns.max()) for periods_ns in needed), default=0.0)

    def _paths(self, netlist: Netlist, groups: PathGroups, group: int, setup_ns: float) -> Paths:
        starts, launches_ns = groups.starts[group], np.zeros(self.nets)
        launches_ns[self.target >> 1] = NEVER_NS
        launches_ns[[net for net in netlist.port_nets("input") if net != netlist.clock]] = NEVER_NS
        ports = {net: ns for net, ns in starts.items() if net not in netlist.states}
        launches_ns[list(ports)] = list(ports.values())
        others = list(netlist.states.keys() - starts.keys())
        blocked_ns = np.where(np.isin(self.target >> 1, others), NEVER_NS, 0.0)
        rows = []
        for ends, span in zip(groups.ends, groups.spans[group], strict=True):
            if span is None:
                continue
            for end, outside_ns in ends.items():
                if end.kind == "port":
                    rows.append((end.key, outside_ns + span.margin_ns, span.cycles))
                    continue
                nets = [netlist.gates[index].inputs[pin] for index, pin in netlist.pins_at(end)]
                rows += [(net, setup_ns + span.margin_ns, span.cycles) for net in nets]
        at, margins_ns, cycles = np.array(rows).reshape(-1, 3).repeat(2, axis=0).T
        edges = 2 * at.astype(np.intp) + np.arange(len(at)) % 2
        return Paths(launches_ns.repeat(2), blocked_ns, edges, margins_ns, cycles)


def chosen(table: Floats, sizes: Ints) -> Floats:
    return table.take(np.arange(0, table.size, table.shape[1]) + sizes)
