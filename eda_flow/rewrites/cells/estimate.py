"""Times a circuit of cells as the flow does before placement, with no tool and no Verilog."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.frontend.ports import Direction, Port
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.logic.walks import CombinationalLoop, post_order
from evoharness.eda_flow.netlists.graph import NEVER_NS, Floats, Ints
from evoharness.eda_flow.netlists.netlist import Gate, Netlist
from evoharness.eda_flow.netlists.repair import repair
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, NotApplicable, Register, Word
from evoharness.eda_flow.rewrites.progress import Figures
from evoharness.eda_flow.technology.cells import Cell, Role
from evoharness.eda_flow.technology.library import Library
from evoharness.eda_flow.technology.technology import Technology

Pin = tuple[str, int]
"""A port, and a position in it."""
_SOFTNESS = 0.02
"""An end that is this share of the period faster than the slowest counts 1/e as much."""


class Link(NamedTuple):
    """Logic outside a circuit, by which one of its inputs follows some of its outputs."""

    outputs: tuple[Pin, ...]
    levels: int
    """Of two-input gates."""


@dataclass(frozen=True)
class Surroundings:
    """What a circuit is timed under."""

    technology: Technology
    cache: Cache
    constraints: Constraints
    ports: Sequence[Port]
    """As the constraints name their bits."""
    resets: Mapping[str, bool]
    links: Mapping[Pin, Link] = field(default_factory=dict)
    other_area_um2: float = 0.0
    """Of the rest of the design."""


class Reads(NamedTuple):
    """An entry for each pin that is timed."""

    literal: Ints
    reader: Ints
    """The node of a cell, that of the literal itself for its inverter, and else 0."""
    slack_ns: Floats
    arrival_ns: Floats


@dataclass(frozen=True)
class Estimate:
    figures: Figures
    end_ns: float
    """By when a register needs its data."""
    arrival_ns: Floats
    """Of each literal, at its driver."""
    reads: Reads
    """With their slacks at that period."""

    @property
    def period_ns(self) -> float:
        return self.figures.period_ns

    @cached_property
    def slack_ns(self) -> Floats:
        """Of each node."""
        slack_ns = np.full(len(self.arrival_ns) // 2, -NEVER_NS)
        np.minimum.at(slack_ns, self.reads.literal >> 1, self.reads.slack_ns)
        return slack_ns


def estimate(circuit: Circuit, around: Surroundings) -> Estimate:
    technology, constraints, literals = around.technology, around.constraints, 2 * len(circuit)
    netlist, _, _, graph, delays_ns = repair(
        _netlist(circuit, around), None, technology, constraints
    )
    needs = [paths.periods_ns(graph.arrivals_ns(paths, delays_ns)) for paths in graph.paths]
    if not needs or (period_ns := float(max(map(np.max, needs)))) <= 0:
        raise NotApplicable("it has no path to time")

    # A buffer's output stands for the literal behind it. A port, or a gate of a link, for none.
    origins, outputs = np.arange(graph.nets), set(netlist.port_nets("output"))
    for gate in netlist.gates:
        if (net := gate.outputs[0]) >= literals:
            origins[net] = 0 if net in outputs or len(gate.inputs) > 1 else origins[gate.inputs[0]]
    arrivals_ns, required_ns = graph.latest_ns(delays_ns), graph.required_ns(delays_ns, period_ns)
    sources, targets = origins[graph.source >> 1], origins[graph.target >> 1]
    slacks_ns = required_ns[graph.target] - delays_ns - arrivals_ns[graph.source]
    pins = (sources < literals) & (sources != targets)
    at_nets_ns = arrivals_ns.reshape(-1, 2).mean(axis=1).clip(0)
    rows = [
        (sources[pins], targets[pins] >> 1, slacks_ns[pins], at_nets_ns[graph.source[pins] >> 1])
    ]
    # What reads a wired input reads the output itself, but from another module.
    wired = _wired(circuit, around)
    at_nets_ns[list(wired)] = at_nets_ns[list(wired.values())]
    crossing = np.isin(rows[0][0] >> 1, [signal >> 1 for signal in wired.values()])
    rows.append(
        (rows[0][0][crossing], 0 * rows[0][1][crossing], rows[0][2][crossing], rows[0][3][crossing])
    )
    for paths, needed_ns in zip(graph.paths, needs, strict=True):
        at = origins[paths.ends >> 1]
        rows.append(
            (at, 0 * at, (period_ns - needed_ns) * paths.cycles, at_nets_ns[paths.ends >> 1])
        )
    own_um2 = netlist.area_um2(technology.library)
    softness_ns = _SOFTNESS * period_ns
    soft_ns = float(softness_ns * logsumexp(np.concatenate(needs) / softness_ns))
    return Estimate(
        Figures(period_ns, soft_ns, max(own_um2 + around.other_area_um2, own_um2 / 2)),
        period_ns - technology.times.setup_ns,
        at_nets_ns[:literals],
        Reads(*map(np.concatenate, zip(*rows, strict=True))),
    )


def _wired(circuit: Circuit, around: Surroundings) -> dict[int, int]:
    """The output's literal for each input that has no gate between."""
    direct = ((pin, link.outputs[0]) for pin, link in around.links.items() if not link.levels)
    wired = {circuit.inputs[p][i]: circuit.outputs[q][j] for (p, i), (q, j) in direct}
    return {signal: source for signal, source in wired.items() if source & ~1 not in wired}


def _netlist(circuit: Circuit, around: Surroundings) -> Netlist:
    """Each literal is the net of that number."""
    library, fresh = around.technology.library, itertools.count(2 * len(circuit), 2)
    buffers, inverter = library.with_role(Role.BUFFER), library.with_role(Role.INVERTER)[0].name
    clock, drivers = next(fresh), dict[int, Gate]()
    joining = library.gate("1110") or library.gate("0001") or library.gate("1000")

    def linked(link: Link, port: int) -> int:
        first, *others = (circuit.outputs[name][index] for name, index in link.outputs)
        count = max(link.levels - 1, len(others))
        for other in [*others, *[TRUE] * count][:count] + [port] * bool(link.levels):
            net = next(fresh)
            drivers[net] = (
                Gate(joining[0].name, (first, other), (net,))
                if joining
                else Gate(inverter, (first,), (net,))
            )
            first = net
        return first

    ports, pads, words = [Port("", bits=(clock,), direction="input")], list[Gate](), _words(circuit)
    for port in around.ports:
        word = words[port.direction].get(port.name, ())
        nets = tuple(itertools.islice(fresh, len(word)))
        ports += [
            Port(port.name, port.left, port.right, bits=nets, direction=port.direction)
        ] * bool(word)
        for index, (signal, net) in enumerate(zip(word, nets, strict=True)):
            if port.direction == "output":
                pads.append(Gate(buffers[0].name, (signal,), (net,)))
            else:
                source = (
                    linked(link, net) if (link := around.links.get((port.name, index))) else net
                )
                drivers[signal] = Gate(buffers[:3][-1].name, (source,), (signal,))
    for node, table in circuit.tables.items():
        found = library.gate(table)
        assert found, "the mapper chooses only among the library's gates"
        args = circuit.operands[node]
        drivers[2 * node] = Gate(found[0].name, tuple([args[i] for i in found[1]]), (2 * node,))
    registers = []
    for node, register in circuit.registers.items():
        cell = _flip_flop(register, library)
        tied = [TRUE] * (len(cell.inputs) - 2)
        registers.append(Gate(cell.name, (register.d, *tied, clock), (2 * node,), is_register=True))

    if wired := _wired(circuit, around):
        for group in (registers, pads):
            group[:] = [
                g._replace(inputs=tuple([wired.get(n, n) for n in g.inputs])) for g in group
            ]
        for net, gate in drivers.items():
            if not wired.keys().isdisjoint(gate.inputs):
                drivers[net] = gate._replace(inputs=tuple([wired.get(n, n) for n in gate.inputs]))

    def operands(net: int) -> Sequence[int]:
        if net > TRUE and net & 1 and net not in drivers:
            drivers[net] = Gate(inverter, (wired.get(net ^ 1, net ^ 1),), (net,))
        return drivers[net].inputs if net in drivers else ()

    try:
        order = list(post_order([gate.inputs[0] for gate in registers + pads], operands))
    except CombinationalLoop:
        raise NotApplicable("a generated module would read what it drives") from None
    gates = (*registers, *(drivers[net] for net in order if net in drivers), *pads)
    named = set(around.constraints.named_registers)
    names = {
        2 * n: bit_name(circuit.names[n]) for n in circuit.registers if named and n in circuit.names
    }
    exceptions: dict[int, tuple[str, ...]] = {
        state: (name,) for state, name in names.items() if name in named
    }
    return Netlist("", tuple(ports), clock, None, gates, {}, exception_names=exceptions)


def _words(circuit: Circuit) -> dict[Direction, dict[str, Word]]:
    return {"input": circuit.inputs, "output": circuit.outputs}


def _flip_flop(register: Register, library: Library) -> Cell:
    found = library.flip_flop(() if register.reset is None else (int(register.reset),))
    if found is None:
        raise NotApplicable("the library has no such flip-flop")
    return found[0]


def bit_name(name: Name) -> str:
    return name.word if name.bit is None else f"{name.word}[{name.bit}]"
