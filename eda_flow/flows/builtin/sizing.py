"""Chooses each gate's drive strength by Lagrangian relaxation, all gates at once.

Each round times the netlist with straight-line delays and lets one unit of weight flow back along
the slowest paths. Each gate then takes the size that is best for the weighted delay, its drivers'
included. The weights are averaged over the rounds, so a path that was fixed stays fixed.
"""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.constraints.paths import PathGroups
from evoharness.eda_flow.flows.builtin.netlist import Netlist
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.technology.technology import Technology

_ROUNDS = 16
_SOFTNESS = (0.2, 0.02)
"""A path this share of the period faster than the worst gets 1/e of its weight: in the first
round, when no path may be overlooked, and in the last."""
_AREA_WORTH = 0.25
"""One per cent more area must gain this many per cent of the period."""
_NEVER_NS = -1e3
"""The arrival of a net that a group of starts does not reach."""

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


class _Paths(NamedTuple):
    """Those from one group of starts. The last three have an entry for each end that counts."""

    launches_ns: Floats
    """For each net."""
    blocked_ns: Floats
    """For each arc: `_NEVER_NS` for that of a register which is not in the group, and else 0."""
    ends: Ints
    margins_ns: Floats
    cycles: Floats


def unsized_period_ns(
    netlist: Netlist,
    wires_ff: Mapping[int, float],
    technology: Technology,
    constraints: Constraints,
) -> float:
    graph = _Graph(netlist, wires_ff, technology, constraints)
    return graph.time(graph.first_sizes, graph.loads_ff(graph.first_sizes), 1.0)[0]


def size_gates(
    netlist: Netlist,
    wires_ff: Mapping[int, float],
    technology: Technology,
    constraints: Constraints,
) -> Netlist:
    graph = _Graph(netlist, wires_ff, technology, constraints)
    area_shares = graph.areas_um2 / netlist.area_um2(technology.library)
    sizes = best = graph.first_sizes
    best_ns, weights = np.inf, np.zeros(len(graph.arc_gate))
    for done, softness in enumerate(np.geomspace(*_SOFTNESS, _ROUNDS)):
        loads_ff = graph.loads_ff(sizes)
        period_ns, flow = graph.time(sizes, loads_ff, softness)
        if period_ns < best_ns:
            best, best_ns = sizes, period_ns
        weights += (flow - weights) / (done + 1)
        costs = graph.weighted_delays(sizes, loads_ff, weights)
        costs += _AREA_WORTH * period_ns * area_shares
        sizes = costs.argmin(axis=1)
    gates = [
        gate._replace(cell=graph.sizes[gate.cell][size].name)
        for gate, size in zip(netlist.gates, best.tolist(), strict=True)
    ]
    return replace(netlist, gates=tuple(gates))


class _Graph:
    """The netlist as arrays. A table has a row for each gate, pin or arc, and a column a size."""

    def __init__(
        self,
        netlist: Netlist,
        wires_ff: Mapping[int, float],
        technology: Technology,
        constraints: Constraints,
    ) -> None:
        library, times = technology.library, technology.times
        sizes = {name: library.sizes(name) for name in {gate.cell for gate in netlist.gates}}
        width = max(map(len, sizes.values()))
        self.sizes = {name: (cells + cells[-1:] * width)[:width] for name, cells in sizes.items()}
        """The cell in each column. A short list of sizes repeats its last."""
        self.first_sizes = np.array(
            [sizes[g.cell].index(library.cells[g.cell]) for g in netlist.gates]
        )
        areas_um2, pins_ff, lines = {}, {}, {}
        for name, cells in self.sizes.items():
            areas_um2[name] = [cell.area_um2 for cell in cells]
            data_pins = len(cells[0].inputs) - cells[0].is_flip_flop
            pins_ff[name] = np.array([cell.inputs_ff[:data_pins] for cell in cells]).T
            sized = [[(a.intrinsic_ns, a.ns_per_ff) for a in c.arcs] for c in cells]
            lines[name] = np.array(sized).reshape(width, -1, 2).swapaxes(0, 1)

        levels: dict[int, int] = {}
        pins: list[int] = []
        arcs: list[int] = []
        for index, gate in enumerate(netlist.gates):
            cell_arcs = library.cells[gate.cell].arcs
            level = 1 + max([levels.get(gate.inputs[arc.input], 0) for arc in cell_arcs], default=0)
            levels.update(dict.fromkeys(gate.outputs, level))
            for net in gate.data_inputs:
                pins += index, net
            for arc in cell_arcs:
                arcs += level, index, gate.inputs[arc.input], gate.outputs[arc.output]

        self.pin_gate, self.pin_net = np.array(pins, np.intp).reshape(-1, 2).T
        self.pin_ff = np.concatenate([pins_ff[gate.cell] for gate in netlist.gates])
        table = np.array(arcs, np.intp).reshape(-1, 4)
        by_level = table[:, 0].argsort(kind="stable")
        arc_level, self.arc_gate, self.source, self.target = table[by_level].T
        bounds = [0, *(np.flatnonzero(np.diff(arc_level)) + 1), len(arc_level)]
        self.levels = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        arc_lines = np.concatenate([lines[gate.cell] for gate in netlist.gates])[by_level]
        self.intrinsic_ns, self.ns_per_ff = arc_lines[:, :, 0], arc_lines[:, :, 1]
        self.areas_um2 = np.array([areas_um2[gate.cell] for gate in netlist.gates])

        self.nets = 1 + max([TRUE, *netlist.port_nets("input"), *levels])
        self.wires_ff = np.zeros(self.nets)
        self.wires_ff[list(wires_ff)] = list(wires_ff.values())
        groups = netlist.path_groups(constraints)
        found = (self._paths(netlist, groups, n, times.setup_ns) for n in range(len(groups.starts)))
        self.paths = [paths for paths in found if len(paths.ends)]

    def _paths(self, netlist: Netlist, groups: PathGroups, group: int, setup_ns: float) -> _Paths:
        starts, launches_ns = groups.starts[group], np.zeros(self.nets)
        launches_ns[self.target] = _NEVER_NS
        launches_ns[[net for net in netlist.port_nets("input") if net != netlist.clock]] = _NEVER_NS
        ports = {net: ns for net, ns in starts.items() if net not in netlist.states}
        launches_ns[list(ports)] = list(ports.values())
        others = list(netlist.states.keys() - starts.keys())
        blocked_ns = np.where(np.isin(self.target, others), _NEVER_NS, 0.0)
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
        at, margins_ns, cycles = np.array(rows).reshape(-1, 3).T
        return _Paths(launches_ns, blocked_ns, at.astype(np.intp), margins_ns, cycles)

    def loads_ff(self, sizes: Ints) -> Floats:
        pins_ff = _chosen(self.pin_ff, sizes[self.pin_gate])
        return self.wires_ff + np.bincount(self.pin_net, pins_ff, self.nets)

    def time(self, sizes: Ints, loads_ff: Floats, softness: float) -> tuple[float, Floats]:
        """The period, and the weight that flows through each arc."""
        chosen = sizes[self.arc_gate]
        delays_ns = _chosen(self.intrinsic_ns, chosen)
        delays_ns += _chosen(self.ns_per_ff, chosen) * loads_ff[self.target]
        arrivals = [self._arrivals_ns(paths, delays_ns) for paths in self.paths]
        periods = [
            (arrivals_ns[paths.ends] + paths.margins_ns) / paths.cycles
            for paths, arrivals_ns in zip(self.paths, arrivals, strict=True)
        ]
        period_ns = max((float(periods_ns.max()) for periods_ns in periods), default=0.0)
        total = np.zeros(len(delays_ns))
        if period_ns <= 0:
            return 0.0, total

        softness_ns = softness * period_ns
        urgencies = [np.exp((periods_ns - period_ns) / softness_ns) for periods_ns in periods]
        whole = sum(urgency.sum() for urgency in urgencies)
        for paths, arrivals_ns, urgency in zip(self.paths, arrivals, urgencies, strict=True):
            at_nets = np.bincount(paths.ends, urgency / whole / paths.cycles, self.nets)
            slacks_ns = arrivals_ns[self.target] - arrivals_ns[self.source] - delays_ns
            flow = np.exp((paths.blocked_ns - slacks_ns) / softness_ns)
            flow /= np.bincount(self.target, flow, self.nets).clip(1e-300)[self.target]
            for arcs in reversed(self.levels):
                flow[arcs] *= at_nets[self.target[arcs]]
                np.add.at(at_nets, self.source[arcs], flow[arcs])
            total += flow
        return period_ns, total

    def _arrivals_ns(self, paths: _Paths, delays_ns: Floats) -> Floats:
        arrivals_ns, delays_ns = paths.launches_ns.copy(), delays_ns + paths.blocked_ns
        for arcs in self.levels:
            through_ns = arrivals_ns[self.source[arcs]] + delays_ns[arcs]
            np.maximum.at(arrivals_ns, self.target[arcs], through_ns)
        return arrivals_ns

    def weighted_delays(self, sizes: Ints, loads_ff: Floats, weights: Floats) -> Floats:
        """For each gate at each size: its own arcs' delay, and what its pins add to others'."""
        own = weights[:, None] * (self.intrinsic_ns + self.ns_per_ff * loads_ff[self.target, None])
        slopes = weights * _chosen(self.ns_per_ff, sizes[self.arc_gate])
        added = np.bincount(self.target, slopes, self.nets)[self.pin_net, None] * self.pin_ff
        gates = np.concatenate([self.arc_gate, self.pin_gate])
        by_size = np.vstack([own, added]).T
        return np.column_stack([np.bincount(gates, delays, len(sizes)) for delays in by_size])


def _chosen(table: Floats, sizes: Ints) -> Floats:
    return table[np.arange(len(sizes)), sizes]
