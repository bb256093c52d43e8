"""Chooses each gate's drive strength by Lagrangian relaxation, all gates at once.

Each round times the netlist with straight-line delays and lets one unit of weight flow back along
the slowest paths. Each gate then takes the size that is best for the weighted delay, its drivers'
included. The weights are averaged over the rounds, so a path that was fixed stays fixed.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.flows.builtin.buffering import SETUP_NS
from evoharness.eda_flow.flows.builtin.netlist import Gate, Netlist
from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.flows.timing import IO_DELAY_NS

_ROUNDS = 16
_SOFTNESS = (0.2, 0.02)
"""A path this share of the period faster than the worst gets 1/e of its weight: in the first
round, when no path may be overlooked, and in the last."""
_AREA_WORTH = 0.25
"""One per cent more area must gain this many per cent of the period."""

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def size_gates(netlist: Netlist, wires_ff: Mapping[int, float]) -> Netlist:
    graph = _Graph(netlist, wires_ff)
    if not (len(graph.arc_gate) and len(graph.ends)):
        return netlist
    sizes = best = graph.first_sizes
    best_ns, weights = np.inf, np.zeros(len(graph.arc_gate))
    for done, softness in enumerate(np.geomspace(*_SOFTNESS, _ROUNDS)):
        loads_ff = graph.loads_ff(sizes)
        period_ns, flow = graph.time(sizes, loads_ff, softness)
        if period_ns < best_ns:
            best, best_ns = sizes, period_ns
        weights += (flow - weights) / (done + 1)
        costs = graph.weighted_delays(sizes, loads_ff, weights)
        costs += _AREA_WORTH * period_ns * graph.area_shares
        sizes = costs.argmin(axis=1)
    gates = [
        Gate(graph.options[gate.cell][size].name, gate.inputs, gate.outputs)
        for gate, size in zip(netlist.gates, best.tolist(), strict=True)
    ]
    return replace(netlist, gates=tuple(gates))


class _Graph:
    """The netlist as arrays. A table has a row for each gate, pin or arc and a column a size."""

    def __init__(self, netlist: Netlist, wires_ff: Mapping[int, float]) -> None:
        self.options = {
            name: library().sizes(name) for name in sorted({g.cell for g in netlist.gates})
        }
        width = max(map(len, self.options.values()), default=1)
        areas, capacitances, lines, rows = [], [], [], {}
        for name, options in self.options.items():
            padded = options + options[-1:] * (width - len(options))
            rows[name] = len(areas), len(capacitances), len(lines), options[0].arcs
            areas.append([cell.area_um2 for cell in padded])
            capacitances += zip(*(cell.inputs_ff for cell in padded), strict=True)
            for arcs in zip(*(cell.arcs for cell in padded), strict=True):
                lines.append([(arc.intrinsic_ns, arc.ns_per_ff) for arc in arcs])

        levels: dict[int, int] = {}
        pins, arcs = [], []
        for index, gate in enumerate(netlist.gates):
            _, pin_row, arc_row, cell_arcs = rows[gate.cell]
            level = 1 + max([levels.get(gate.inputs[arc.input], 0) for arc in cell_arcs], default=0)
            levels.update(dict.fromkeys(gate.outputs, level))
            for row, net in enumerate(gate.data_inputs, pin_row):
                pins += index, net, row
            for row, arc in enumerate(cell_arcs, arc_row):
                arcs += level, index, gate.inputs[arc.input], gate.outputs[arc.output], row
        self.pin_gate, self.pin_net, pin_rows = np.array(pins, np.intp).reshape(-1, 3).T
        table = np.array(arcs, np.intp).reshape(-1, 5)
        arc_level, self.arc_gate, self.source, self.target, arc_rows = table[
            table[:, 0].argsort(kind="stable")
        ].T
        bounds = [0, *(np.flatnonzero(np.diff(arc_level)) + 1), len(arc_level)]
        self.levels = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        self.pin_ff = np.array(capacitances).reshape(-1, width)[pin_rows]
        self.intrinsic_ns, self.ns_per_ff = (
            np.array(lines).reshape(-1, width, 2)[arc_rows].transpose(2, 0, 1)
        )
        self.area_shares = (
            np.array(areas)[[rows[g.cell][0] for g in netlist.gates]] / netlist.area_um2
        )
        first = {
            name: [cell.name for cell in cells].index(name) for name, cells in self.options.items()
        }
        self.first_sizes = np.array([first[gate.cell] for gate in netlist.gates], np.intp)

        inputs, outputs = netlist.port_nets(inputs=True), netlist.port_nets(inputs=False)
        data = [net for gate in netlist.gates if gate.is_register for net in gate.data_inputs]
        self.ends = np.array(outputs + data, np.intp)
        self.margins_ns = np.array([IO_DELAY_NS] * len(outputs) + [SETUP_NS] * len(data))
        self.nets = 1 + max([0, *inputs, *levels])
        self.launches_ns = np.zeros(self.nets)
        self.launches_ns[[net for net in inputs if net != netlist.clock]] = IO_DELAY_NS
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
        return np.stack(
            [np.bincount(gates, c, len(sizes)) for c in np.vstack([own, added]).T], axis=1
        )


def _chosen(table: Floats, sizes: Ints) -> Floats:
    return table[np.arange(len(sizes)), sizes]
