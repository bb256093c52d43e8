"""Describes timed paths: in the source's names for an agent, and as numbers for the router."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence

from evoharness.eda_flow.flows.builtin.aig import ALL_ONES, PATTERNS
from evoharness.eda_flow.flows.builtin.netlist import Netlist
from evoharness.eda_flow.flows.builtin.sta import NetPath
from evoharness.eda_flow.flows.builtin.wires import Point
from evoharness.eda_flow.flows.timing import PORT, PathStep, TimingPath

_KINDS = {
    "register": ("DFF",),
    "buffer": ("BUF", "INV"),
    "xor": ("XOR", "XNOR", "FA", "HA"),
    "mux": ("MUX",),
    "and_or": ("AND", "NAND", "OR", "NOR", "AOI", "OAI"),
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


def path_features(netlist: Netlist, path: NetPath, described: TimingPath) -> dict[str, float]:
    """`share_<kind>` is the part of the path's cell delay that such cells take."""
    delays_ns = dict.fromkeys(_KINDS, 0.0)
    counts: Counter[str] = Counter()
    previous_ns = 0.0
    for step in described.steps:
        for kind, prefixes in _KINDS.items():
            if step.cell.startswith(prefixes):
                delays_ns[kind] += step.arrival_ns - previous_ns
                counts[kind] += 1
        previous_ns = step.arrival_ns
    total_ns = sum(delays_ns.values())
    start = next(iter(path.arrivals_ns))
    return {
        "logic_depth": float(counts["xor"] + counts["mux"] + counts["and_or"]),
        "in_loop": float(_feeds_back(netlist, path.end)),
        "at_input": float(start in netlist.port_nets(inputs=True)),
        "at_output": float(path.end in netlist.port_nets(inputs=False)),
        **{f"share_{kind}": round(ns / total_ns, 4) for kind, ns in delays_ns.items()},
    }


def _feeds_back(netlist: Netlist, end: int) -> bool:
    """Whether `end` is a register that computes with its own value, not one that only holds it."""
    data = {gate.outputs[0]: gate.inputs[0] for gate in netlist.gates if gate.is_register}
    if end not in data:
        return False
    if end in netlist.behind(netlist.behind([end]) & data.keys() - {end}):
        return True
    # A loop through no other register is more than a hold if a 0 can give 1 where a 1 gives 0.
    generator = random.Random(0)
    sources = {n: generator.getrandbits(PATTERNS) for n in [*netlist.port_nets(inputs=True), *data]}
    from_0, from_1 = (netlist.simulate(sources | {end: value})[data[end]] for value in (0, -1))
    return bool(from_0 & ~from_1 & ALL_ONES)
