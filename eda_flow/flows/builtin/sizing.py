"""Chooses each gate's drive strength by Lagrangian relaxation, all gates at once.

Each round times the netlist with straight-line delays and lets one unit of weight flow back along
the slowest paths. Each gate then takes the size that is best for the weighted delay, its drivers'
included. The weights are averaged over the rounds, so a path that was fixed stays fixed.
"""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.flows.builtin.netlist import Netlist
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.technology.technology import Technology

_ROUNDS = 16
_SOFTNESS = (0.2, 0.02)
"""A path this share of the period faster than the worst gets 1/e of its weight: in the first
round, when no path may be overlooked, and in the last."""
_AREA_WORTH = 0.25
"""One per cent more area must gain this many per cent of the period."""

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def size_gates(netlist: Netlist, wires_ff: Mapping[int, float], technology: Technology) -> Netlist:
    graph = _Graph(netlist, wires_ff, technology)
    area_shares = graph.areas_um2 / netlist.area_um2(technology.library)
    cells = technology.library.cells
    sizes = best = np.array([graph.sizes[g.cell].index(cells[g.cell]) for g in netlist.gates])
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
        self, netlist: Netlist, wires_ff: Mapping[int, float], technology: Technology
    ) -> None:
        library, times = technology.library, technology.times
        sizes = {name: library.sizes(name) for name in {gate.cell for gate in netlist.gates}}
        width = max(map(len, sizes.values()))
        self.sizes = {name: (cells + cells[-1:] * width)[:width] for name, cells in sizes.items()}
        """The cell in each column. A short list of sizes repeats its last."""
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

        inputs, outputs = netlist.port_nets("input"), netlist.port_nets("output")
        data = [net for gate in netlist.gates if gate.is_register for net in gate.data_inputs]
        self.ends = np.array(outputs + data, np.intp)
        self.margins_ns = np.array(
            [times.io_delay_ns] * len(outputs) + [times.setup_ns] * len(data)
        )
        self.nets = 1 + max([TRUE, *inputs, *levels])
        self.launches_ns = np.zeros(self.nets)
        self.launches_ns[[net for net in inputs if net != netlist.clock]] = times.io_delay_ns
        self.wires_ff = np.zeros(self.nets)
        self.wires_ff[list(wires_ff)] = list(wires_ff.values())

    def loads_ff(self, sizes: Ints) -> Floats:
        pins_ff = _chosen(self.pin_ff, sizes[self.pin_gate])
        return self.wires_ff + np.bincount(self.pin_net, pins_ff, self.nets)

    def time(self, sizes: Ints, loads_ff: Floats, softness: float) -> tuple[float, Floats]:
        """The period, and the weight that flows through each arc."""
        chosen = sizes[self.arc_gate]
        delays_ns = _chosen(self.intrinsic_ns, chosen)
        delays_ns += _chosen(self.ns_per_ff, chosen) * loads_ff[self.target]
        arrivals_ns = self.launches_ns.copy()
        for arcs in self.levels:
            through_ns = arrivals_ns[self.source[arcs]] + delays_ns[arcs]
            np.maximum.at(arrivals_ns, self.target[arcs], through_ns)
        ends_ns = arrivals_ns[self.ends] + self.margins_ns
        period_ns = float(ends_ns.max())

        softness_ns = softness * period_ns
        urgency = np.exp((ends_ns - period_ns) / softness_ns)
        at_nets = np.bincount(self.ends, urgency / urgency.sum(), self.nets)
        slacks_ns = arrivals_ns[self.target] - arrivals_ns[self.source] - delays_ns
        flow = np.exp(-slacks_ns / softness_ns)
        flow /= np.bincount(self.target, flow, self.nets)[self.target]
        for arcs in reversed(self.levels):
            flow[arcs] *= at_nets[self.target[arcs]]
            np.add.at(at_nets, self.source[arcs], flow[arcs])
        return period_ns, flow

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
