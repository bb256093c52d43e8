"""Describes timed paths: in the source's names for an agent, and as numbers for the router."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.flows.builtin.sta import NetPath
from evoharness.eda_flow.flows.timing import PORT, PathStep, TimingPath
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.logic.simulator import signatures
from evoharness.eda_flow.netlists.graph import Floats, Graph
from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.netlists.wires import Point
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.library import Library

_KINDS = {
    "register": (Role.FLIP_FLOP,),
    "buffer": (Role.BUFFER, Role.INVERTER),
    "xor": (Role.XOR, Role.FULL_ADDER, Role.HALF_ADDER),
    "mux": (Role.MUX,),
    "and_or": (Role.GATE,),
}


def describe_paths(
    netlist: Netlist, paths: Sequence[NetPath], centres: Sequence[Point] | None
) -> tuple[TimingPath, ...]:
    drivers = {net: index for index, gate in enumerate(netlist.gates) for net in gate.outputs}
    fanouts = Counter(net for gate in netlist.gates for net in gate.inputs)

    def name(net: int) -> str:
        return netlist.names.get(net, f"${net}")

    def step(net: int, arrival_ns: float) -> PathStep:
        if net not in drivers:
            return PathStep(name(net), PORT, arrival_ns, fanouts[net])
        cell, place = netlist.gates[drivers[net]].cell, centres[drivers[net]] if centres else ()
        return PathStep(name(net), cell, arrival_ns, fanouts[net], *place)

    def describe(path: NetPath) -> TimingPath:
        steps = tuple(step(net, arrival_ns) for net, arrival_ns in path.arrivals_ns.items())
        return TimingPath(steps[0].name, name(path.end), path.period_ns, steps)

    return tuple(map(describe, paths))


def periods_by_end(
    netlist: Netlist, graph: Graph, delays_ns: Floats, period_ns: float
) -> dict[str, float]:
    """Slowest first, scaled so that it has `period_ns`. Ends with one name have the slower."""
    needs_ns = np.zeros(graph.nets)
    for paths in graph.paths:
        np.maximum.at(
            needs_ns, paths.ends >> 1, paths.periods_ns(graph.arrivals_ns(paths, delays_ns))
        )
    needs = (needs_ns * period_ns / (needs_ns.max() or 1)).round(4).tolist()
    ends = [(needs[net], net) for net in netlist.port_nets("output")]
    ends += [(needs[netlist.gates[index].inputs[0]], net) for net, index in netlist.states.items()]
    periods: dict[str, float] = {}
    for ns, net in sorted(ends, reverse=True):
        periods.setdefault(netlist.names.get(net, f"${net}"), ns)
    return periods


def path_features(
    netlist: Netlist, path: NetPath, described: TimingPath, library: Library
) -> dict[str, float]:
    """`share_<kind>` is the part of the path's cell delay that such cells take."""
    delays_ns = dict.fromkeys(_KINDS, 0.0)
    counts: Counter[str] = Counter()
    previous_ns = 0.0
    for step in described.steps:
        for kind, roles in _KINDS.items():
            if step.cell != PORT and library.cells[step.cell].role in roles:
                delays_ns[kind] += step.arrival_ns - previous_ns
                counts[kind] += 1
        previous_ns = step.arrival_ns
    total_ns = sum(delays_ns.values())
    start = next(iter(path.arrivals_ns))
    return {
        "logic_depth": float(counts["xor"] + counts["mux"] + counts["and_or"]),
        "in_loop": float(_feeds_back(netlist, path.end, library)),
        "at_input": float(start in netlist.port_nets("input")),
        "at_output": float(path.end in netlist.port_nets("output")),
        **{f"share_{kind}": round(ns / total_ns, 4) for kind, ns in delays_ns.items()},
    }


def _feeds_back(netlist: Netlist, end: int, library: Library) -> bool:
    """Whether `end` is a register that computes with its own value, not one that only holds it."""
    data = {gate.outputs[0]: gate.inputs[0] for gate in netlist.gates if gate.is_register}
    if end not in data:
        return False
    if end in netlist.behind(netlist.behind([end]) & data.keys() - {end}):
        return True
    # A loop through no other register is more than a hold if a 0 can give 1 where a 1 gives 0.
    aig = Aig()
    nets = [*netlist.port_nets("input"), *data]
    sources = dict(zip(nets, aig.variables(len(nets)), strict=True))
    behind = netlist.behind([data[end]])
    loop = replace(netlist, gates=tuple(g for g in netlist.gates if behind.intersection(g.outputs)))
    from_0, from_1 = (loop.literals(aig, sources | {end: v}, library)[data[end]] for v in (0, 1))
    flip_flop = library.cells[netlist.gates[netlist.states[end]].cell].flip_flop
    if flip_flop and flip_flop.inverts:
        from_0, from_1 = from_1, from_0
    return signatures(aig, [aig.and_(from_0, from_1 ^ 1)]) != [0]
