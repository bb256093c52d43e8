"""The certificate of a synthesis: which register became which, and which rows each adder adds."""

from collections.abc import Mapping

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Bit, bits_of
from evoharness.eda_flow.frontend.wiring import ONE, ZERO, Wiring, data_ports
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, Equation, FrozenAig
from evoharness.eda_flow.logic.certificate import Link, Part, Relation, Step, write_certificate
from evoharness.eda_flow.logic.machines import Pins, step_circuit
from evoharness.eda_flow.logic.walks import post_order


def certify_synthesis(
    design: Design,
    wiring: Wiring,
    stand_ins: Mapping[Bit, Bit],
    registers: Mapping[Bit, tuple[str, bool]],
) -> str:
    """`registers` gives the netlist's name for a flip-flop, and whether that holds its inverse."""
    held = {
        net: (Part(name), Part(TRUE)) if inverse else (Part(name),)
        for net, (name, inverse) in registers.items()
    }
    no_latency = dict.fromkeys(design.latency, 0)

    def by_name(signals: Mapping[Bit, tuple[Part, ...]]) -> list[Relation]:
        known = {**signals, ZERO: (Part(FALSE),), ONE: (Part(TRUE),), "x": (Part(FALSE),)}
        nets = ((name, stand_ins.get(net, net)) for name, net in wiring.aliases.items())
        return [Relation((name,), known[net]) for name, net in nets if net in known]

    if not wiring.adders:
        return write_certificate([Link.of("synthesis", no_latency, Step(by_name(held)))])
    circuit = _circuit(design, wiring, stand_ins, list(registers))
    states = {net: (Part(circuit.register(i)),) for i, net in enumerate(registers)}
    expanded = Step(by_name(states), circuit)
    mapped = Step([Relation((i,), parts) for i, parts in enumerate(held.values())])
    links = [Link.of("expansion", no_latency, expanded), Link.of("mapping", no_latency, mapped)]
    return write_certificate(links)


def _circuit(
    design: Design, wiring: Wiring, stand_ins: Mapping[Bit, Bit], state: list[Bit]
) -> FrozenAig:
    """The logic as it is before mapping, in which the adders can still be seen."""
    aig, leaves = Aig(), [*bits_of(wiring.ports, "input"), *state]
    literals = dict(zip(leaves, aig.variables(len(leaves)), strict=True)) | {ONE: TRUE}

    def literal(net: Bit) -> int:
        return literals.get(stand_ins.get(net, net), FALSE)

    # Each adder is made in one piece, before anything that reads it.
    adder_of = {net: f"adder {i}" for i, (bits, _) in enumerate(wiring.adders) for net in bits}
    reads = {net: [adder_of.get(n, n) for n in gate[1]] for net, gate in wiring.gates.items()}
    reads |= {f"adder {i}": list(bits) for i, (bits, _) in enumerate(wiring.adders)}
    for net in post_order(reads, lambda net: filter(reads.__contains__, reads[net])):
        if net in wiring.gates:
            function, operands = wiring.gates[net]
            literals[net] = function(aig, *map(literal, operands))
    for bits, terms in wiring.adders:
        aig.equations.append(
            Equation(tuple(map(literal, bits)), tuple((literal(n), w) for n, w in terms))
        )
    pins = {}
    for net in state:
        flop = wiring.flops[net]
        forced = {value: literal(control) ^ (not high) for control, high, value in flop.overrides}
        pins[literal(net)] = Pins(
            literal(flop.data), forced.get(ZERO, FALSE), forced.get(ONE, FALSE)
        )
    ports, reset = {port.name: port for port in wiring.ports}, design.reset
    return step_circuit(
        aig,
        [literal(net) for port in data_ports(design, wiring.ports) for net in port.bits],
        literal(ports[reset.name].bits[0]) ^ reset.active_low if reset else None,
        pins,
        list(map(literal, bits_of(wiring.ports, "output"))),
    )
