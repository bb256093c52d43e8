"""Makes a mapped netlist as fast as its cells allow: buffers, the order of pins, and sizes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.netlists.buffering import add_buffers
from evoharness.eda_flow.netlists.graph import NEVER_NS, Floats, Graph, Ints
from evoharness.eda_flow.netlists.netlist import Gate, Netlist
from evoharness.eda_flow.netlists.sizing import best_sizes
from evoharness.eda_flow.netlists.wires import Point, wire_loads_ff
from evoharness.eda_flow.technology.technology import Technology


class Repaired(NamedTuple):
    netlist: Netlist
    centres: list[Point]
    wires_ff: Mapping[int, float]
    graph: Graph
    delays_ns: Floats
    """Of the graph's arcs."""


def repair(
    mapped: Netlist,
    placed: Sequence[Point] | None,
    technology: Technology,
    constraints: Constraints,
) -> Repaired:
    places, outputs = placed or [(0.0, 0.0)] * len(mapped.gates), mapped.named_nets("output")
    loads_ff = {
        outputs[bit]: load_ff for bit, load_ff in constraints.loads_ff.items() if bit in outputs
    }
    groups = mapped.path_groups(constraints)

    def buffered(period_ns: float) -> Repaired:
        netlist, centres = add_buffers(mapped, places, technology, groups, period_ns)
        wires_ff = wire_loads_ff(netlist, centres, technology) | loads_ff
        graph = Graph(netlist, wires_ff, technology, groups)
        return Repaired(netlist, centres, wires_ff, graph, graph.delays_ns(graph.first_sizes))

    made = buffered(0.0)
    if groups.cycles - {1, math.inf}:
        made = buffered(made.graph.period_ns(made.delays_ns))
    netlist = _swap_pins(made.netlist, made.graph)
    graph = Graph(netlist, made.wires_ff, technology, groups)
    sizes = best_sizes(graph)
    return made._replace(
        netlist=resized(netlist, graph, sizes), graph=graph, delays_ns=graph.delays_ns(sizes)
    )


def resized(netlist: Netlist, graph: Graph, sizes: Ints) -> Netlist:
    gates = list(netlist.gates)
    for index in np.flatnonzero(sizes != graph.first_sizes).tolist():
        gates[index] = gates[index]._replace(cell=graph.sizes[gates[index].cell][sizes[index]].name)
    return replace(netlist, gates=tuple(gates))


def _swap_pins(netlist: Netlist, graph: Graph) -> Netlist:
    """Of pins that do the same, the latest signal gets the fastest."""
    gates, loads_ff = list(netlist.gates), graph.loads_ff(graph.first_sizes)
    arrivals_ns = graph.latest_ns(graph.delays_ns(graph.first_sizes))
    for name, (indices, inputs) in graph.kinds.items():
        cell = graph.sizes[name][graph.first_sizes[indices[0]]]
        if len(orders := np.array(cell.symmetries)) == 1:
            continue
        outputs = np.array([gates[index].outputs for index in indices])
        latest_ns = np.full((len(indices), len(orders)), NEVER_NS)
        for pin, pin_edge, output, _, line in cell.transitions:
            delays_ns = line.intrinsic_ns + line.ns_per_ff * loads_ff[outputs[:, output], None]
            through_ns = arrivals_ns[2 * inputs[:, orders[:, pin]] + pin_edge] + delays_ns
            np.maximum(latest_ns, through_ns, out=latest_ns)
        best = latest_ns.argmin(axis=1)
        swapped = np.take_along_axis(inputs, orders[best], axis=1)[best > 0]
        for index, nets in zip(indices[best > 0].tolist(), swapped.tolist(), strict=True):
            gates[index] = Gate(name, tuple(nets), gates[index].outputs)
    return replace(netlist, gates=tuple(gates))
