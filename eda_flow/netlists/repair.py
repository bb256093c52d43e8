"""Makes a mapped netlist as fast as its cells allow: buffers, the order of pins, and sizes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.netlists.buffering import add_buffers
from evoharness.eda_flow.netlists.graph import NEVER_NS, Graph
from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.netlists.sizing import size_gates
from evoharness.eda_flow.netlists.wires import Point, wire_loads_ff
from evoharness.eda_flow.technology.technology import Technology


class Repaired(NamedTuple):
    netlist: Netlist
    centres: list[Point]
    wires_ff: Mapping[int, float]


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

    def buffered(period_ns: float) -> tuple[Repaired, Graph]:
        netlist, centres = add_buffers(mapped, places, technology, constraints, period_ns)
        wires_ff = wire_loads_ff(netlist, centres, technology) | loads_ff
        return Repaired(netlist, centres, wires_ff), Graph(
            netlist, wires_ff, technology, constraints
        )

    made, graph = buffered(0.0)
    if mapped.path_groups(constraints).cycles - {1, math.inf}:
        made, graph = buffered(graph.period_ns(graph.delays_ns(graph.first_sizes)))
    netlist = _swap_pins(made.netlist, graph)
    return made._replace(netlist=size_gates(netlist, made.wires_ff, technology, constraints))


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
        swapped = np.take_along_axis(inputs, orders[latest_ns.argmin(axis=1)], axis=1)
        for index, nets in zip(indices.tolist(), swapped.tolist(), strict=True):
            gates[index] = gates[index]._replace(inputs=tuple(nets))
    return replace(netlist, gates=tuple(gates))
