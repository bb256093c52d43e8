"""When the regions' inputs arrive and their outputs are needed, from the rest of the design."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evoharness.eda_flow.constraints.constraints import Constraints, PortDelay
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port, bit_names
from evoharness.eda_flow.rewrites.cells.estimate import Link, Pin, bit_name
from evoharness.eda_flow.rewrites.circuit import GATE_DELAY_PS, Circuit
from evoharness.eda_flow.rewrites.passes.gates import to_gates
from evoharness.eda_flow.rewrites.passes.move import Borders, Request
from evoharness.eda_flow.rewrites.regions.outline import Outline, places_of
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.technology import Technology

_PAD_NS = 0.02
"""The estimate puts a buffer at every port, which the ports of a region do not have."""
_UNKNOWN_NS = 0.12
"""For what lies in a module with several instances, whose delay no one figure gives."""
_PS_PER_LEVEL, _PS_PER_DOUBLED_FANOUT = 20, 12
_MOST_SOURCES = 4
_INVERTERS_PER_GATE, _INVERTERS_PER_REGISTER, _INVERTERS_PER_PAD = 2.0, 9.0, 1.5


@dataclass(frozen=True)
class Context:
    constraints: Constraints
    """By the bits of the regions' ports."""
    links: list[tuple[Pin, Link]]
    resets: dict[str, bool]
    """The input ports that are the design's reset, and whether it is active low."""
    other_area_um2: float


def find_context(
    design: Design,
    outline: Outline,
    gates: Circuit,
    ports: Sequence[Port],
    constraints: Constraints,
    technology: Technology,
    taken_in: int,
) -> Context:
    """`gates` is the outline's circuit as gates. Some of its registers are `taken_in`."""
    rest = _Rest(outline, gates, constraints, technology)
    delays = {
        direction: defaultdict[str, list[PortDelay]](list) for direction in ("input", "output")
    }
    links, resets, by_name = [], {}, {port.name: port for port in ports}
    for socket in outline.sockets:
        for name, met in socket.pins.items():
            port = by_name[name]
            word = (gates.outputs if port.direction == "input" else gates.inputs)[met]
            for index, (bit, signal) in enumerate(zip(port.bit_names(), word, strict=True)):
                if port.direction == "output":
                    delays["output"][bit] += rest.needed(signal)
                    continue
                delays["input"][bit] += rest.arriving(signal)
                if socket.region in rest.single and (link := rest.link(signal)):
                    links.append(((name, index), link))
            if design.reset and word == gates.inputs[design.reset.name]:
                resets[name] = design.reset.active_low
    inputs, outputs = (
        {b: tuple(dict.fromkeys(d)) for b, d in of.items()} for of in delays.values()
    )
    sockets = {name for socket in outline.sockets for name in socket.pins.values()}
    outside = [bit for port in outline.ports if port.name not in sockets for bit in port.bits]
    size = _INVERTERS_PER_GATE * sum(bool(gates.operands[node]) for node in gates.live())
    # The estimate counts the registers that it takes in, and a buffer for each port, itself.
    size += _INVERTERS_PER_REGISTER * (len(gates.registers) - taken_in)
    size -= _INVERTERS_PER_PAD * (len(inputs) + len(outputs) - taken_in - len(outside))
    return Context(
        replace(constraints, inputs=inputs, outputs=outputs, drivers={}, loads_ff={}),
        links,
        resets,
        size * technology.library.with_role(Role.INVERTER)[0].area_um2,
    )


def borders_of(context: Context, ports: Sequence[Port], scale: float) -> Borders:
    """For the passes on gates, whose delays are Nangate45's picoseconds."""
    constraints, times = context.constraints, context.constraints.times

    def beyond_ps(delays: Sequence[PortDelay], register_ns: float) -> int:
        counting = (d.max_ns for d in delays if d.clock == constraints.clock.name)
        return max(0, round(1000 * ((max(counting, default=0) - register_ns) / scale + _PAD_NS)))

    inputs, outputs = (places_of(ports, direction) for direction in ("input", "output"))
    return Borders(
        [
            beyond_ps(constraints.input_delays(b), times.clock_to_output_ns)
            for b in bit_names(ports, "input")
        ],
        [
            beyond_ps(constraints.output_delays(b), times.setup_ns)
            for b in bit_names(ports, "output")
        ],
        [
            (outputs[source], inputs[pin], _PS_PER_LEVEL * link.levels)
            for pin, link in context.links
            for source in link.outputs
        ],
    )


def set_arrivals(circuit: Circuit, request: Request) -> None:
    """Gives the inputs of the regions' circuit their rough times, by which trees are shaped."""
    assert request.borders
    inputs = [signal >> 1 for signal in circuit.input_signals()]
    for node, ps in zip(inputs, request.borders.arrivals_ps, strict=True):
        circuit.arrival_ps[node] = ps
    if request.borders.links:
        gates = to_gates(circuit, request)
        outputs = list(map(gates.arrival, gates.output_signals()))
        for source, target, ps in request.borders.links:
            circuit.arrival_ps[inputs[target]] = max(
                circuit.arrival_ps[inputs[target]], outputs[source] + ps
            )


class _Rest:
    """The gates that synthesis will map, by their rough delays."""

    def __init__(
        self, outline: Outline, gates: Circuit, constraints: Constraints, technology: Technology
    ) -> None:
        self._gates, self._constraints, self._scale = gates, constraints, technology.delay_scale
        counts = Counter(socket.region for socket in outline.sockets)
        self.single = {region for region, count in counts.items() if count == 1}
        met = {other: (s.region, own) for s in outline.sockets for own, other in s.pins.items()}
        self._driven: dict[int, Pin] = {}
        self._starts: dict[int, tuple[PortDelay, ...]] = {}
        self._ends = defaultdict[int, dict[PortDelay, float]](dict)
        """By node: each kind of end that it reaches, at no delay, with the longest delay to one."""
        times, unknown = constraints.times, (self._delay(_UNKNOWN_NS * self._scale),)
        for port in outline.ports:
            region, own = met.get(port.name, (None, ""))
            words = gates.inputs if port.direction == "input" else gates.outputs
            for index, (bit, signal) in enumerate(
                zip(port.bit_names(), words[port.name], strict=True)
            ):
                if port.direction == "output" and region not in self.single:
                    self._end_at(signal >> 1, unknown if own else constraints.output_delays(bit), 0)
                elif port.direction == "input" and region in self.single:
                    self._driven[signal >> 1] = own, index
                elif port.direction == "input":
                    late = (self._delay(2 * unknown[0].max_ns),)
                    self._starts[signal >> 1] = late if own else constraints.input_delays(bit)
        for node, register in gates.registers.items():
            name, pad_ns = (
                bit_name(gates.names[node]) if node in gates.names else "",
                _PAD_NS * self._scale,
            )
            name *= register.protected is not None
            self._starts[node] = (self._delay(times.clock_to_output_ns - pad_ns, name),)
            self._end_at(register.d >> 1, [self._delay(times.setup_ns - pad_ns, name)], 0)
        fanouts = Counter(arg >> 1 for node in range(len(gates)) for arg in gates.fanins(node))
        self._own_ps = [
            GATE_DELAY_PS.get(op, 0) + _PS_PER_DOUBLED_FANOUT * math.log2(max(1, fanouts[node] / 2))
            for node, op in enumerate(gates.ops)
        ]
        self._arrival_ps: list[float] = []
        for args, own_ps in zip(gates.operands, self._own_ps, strict=True):
            self._arrival_ps.append(
                own_ps + max([self._arrival_ps[a >> 1] for a in args], default=0)
            )
        for node in reversed(range(len(gates))):
            for arg in gates.operands[node] if node in self._ends else ():
                ends = (end._replace(max_ns=ns) for end, ns in self._ends[node].items())
                self._end_at(arg >> 1, list(ends), self._own_ps[node])

    def arriving(self, signal: int) -> list[PortDelay]:
        """From the starts behind a signal; what the regions drive comes by its `link`."""
        own_ns = self._arrival_ps[signal >> 1] / 1000 * self._scale
        starts = (d for s in self._gates.support([signal]) for d in self._starts.get(s >> 1, ()))
        return [d._replace(max_ns=d.max_ns + own_ns) for d in starts] or [self._delay(0)]

    def needed(self, signal: int) -> list[PortDelay]:
        ends = self._ends[signal >> 1].items()
        own_ns = self._own_ps[signal >> 1] / 1000 * self._scale
        return [end._replace(max_ns=ns + own_ns) for end, ns in ends] or [self._delay(-_UNKNOWN_NS)]

    def link(self, signal: int) -> Link | None:
        driven = sorted(s >> 1 for s in self._gates.support([signal]) if s >> 1 in self._driven)
        some = driven[:: max(1, -(-len(driven) // _MOST_SOURCES))]
        levels = round(self._arrival_ps[signal >> 1] / _PS_PER_LEVEL) * (signal >> 1 not in some)
        return Link(tuple(self._driven[node] for node in some), levels) if some else None

    def _delay(self, ns: float, register: str = "") -> PortDelay:
        return PortDelay(self._constraints.clock.name, False, ns, register=register)

    def _end_at(self, node: int, ends: Sequence[PortDelay], through_ps: float) -> None:
        for end in ends:
            kind, ns = (
                end._replace(max_ns=0.0, min_ns=None),
                end.max_ns + through_ps / 1000 * self._scale,
            )
            self._ends[node][kind] = max(ns, self._ends[node].get(kind, ns))
