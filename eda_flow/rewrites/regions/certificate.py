"""A certificate for generated modules: each of their steps, set into the rest of the design."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.elaborate import Elaborated, remainder_of
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.certificate import Link, Part, Relation, Step, write_certificate
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.certifier import as_machine
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.reader import read_circuit, words_of


@dataclass(frozen=True)
class Chain:
    instance: str
    """The name that the generated module's instance has in its own scope."""
    ports: Sequence[Port]
    machines: Sequence[tuple[str, FrozenAig]]
    """Each move, with the module's logic after it."""


@dataclass(frozen=True)
class _Socket:
    """Where one instance of a generated module meets the machine of the rest."""

    chain: Chain
    reads: list[int]
    """Indices among that machine's outputs."""
    drives: list[int]
    """Indices among its inputs."""


def certify_regions(
    design: Design,
    outline: str,
    latency: Latency,
    chains: Sequence[Chain],
    earlier: Sequence[Link],
    cache: Cache,
) -> str:
    """`outline` has the generated modules as black boxes. Empty if none can be made."""

    def cut() -> Elaborated:
        return remainder_of(design, screen(outline, synthesis=True), cache)

    try:
        rest = cache.get("rewrites.outline", [design.contract, outline], Elaborated, cut)
        circuit = read_circuit(design, module := words_of(design, rest, cache), cache)
        outer, _ = as_machine(circuit, design)
        index = {2 * node: position for position, node in enumerate(circuit.registers)}
        names = [(label, int(part.signal)) for (label,), (part,) in circuit.relations]
        # The reader gives every register a first value if one has it, but none moves here.
        given, nets = module.initial_values(), module.register_names()
        valued = {index.get(signal) for label, signal in names if nets[str(label)] in given}
        outer = replace(outer, initial={i: v for i, v in outer.initial.items() if i in valued})
        sockets = list(_sockets(design, rest, chains))
        moves = list(dict.fromkeys(move for chain in chains for move, _ in chain.machines))
        machines = [
            _joined(outer, sockets, step) for step in range(max(len(c.machines) for c in chains))
        ]
    except (Refusal, NotApplicable):
        return ""

    def literal(signal: int) -> int:
        return signal if signal <= TRUE else machines[0].register(index[signal & ~1]) ^ (signal & 1)

    first = [Relation((label,), (Part(literal(signal)),)) for label, signal in names]
    same = [Relation((i,), (Part(machines[0].register(i)),)) for i in index.values()]
    last = [
        Relation((index[signal],), (Part(label),)) for label, signal in names if signal in index
    ]
    steps = [Step(same if number else first, machine) for number, machine in enumerate(machines)]
    links = [Link.of(move, latency, step) for move, step in zip(moves, steps, strict=False)]
    return write_certificate([*earlier, *links, Link.of("write", latency, Step(last))])


def _sockets(design: Design, rest: Elaborated, chains: Sequence[Chain]) -> Iterator[_Socket]:
    positions: dict[str, range] = {}
    for ports in (
        data_ports(design, rest.ports),
        [p for p in rest.ports if p.direction == "output"],
    ):
        ends = itertools.accumulate(port.width for port in ports)
        positions |= {p.name: range(end - p.width, end) for p, end in zip(ports, ends, strict=True)}
    for cut, chain in itertools.product(rest.cuts, chains):
        if cut.kind == "macro" and cut.name.rpartition(".")[2] == chain.instance:
            # A macro's ports are those that it drives, and then those that it reads, each by name.
            pins = sorted(chain.ports, key=lambda port: (port.direction == "input", port.name))
            found = dict(zip(pins, map(positions.__getitem__, cut.ports), strict=False))
            if [len(bits) for bits in found.values()] != [pin.width for pin in pins]:
                raise NotApplicable("a signal that it reads has no driver")
            reads, drives = (
                [bit for port in chain.ports if port.direction == direction for bit in found[port]]
                for direction in ("input", "output")
            )
            yield _Socket(chain, reads, drives)


def _joined(outer: FrozenAig, sockets: Sequence[_Socket], step: int) -> FrozenAig:
    """Gates keep their order as far as they can, so that each adder stays in one piece."""
    aig, driven = Aig(), {index for socket in sockets for index in socket.drives}
    kept = [index for index in range(outer.first_gate - 1) if index not in driven]
    variables = aig.variables(len(kept))
    made = {0: FALSE} | {index + 1: v for index, v in zip(kept, variables, strict=True)}

    def literal(old: int) -> int:
        return made[old >> 1] ^ (old & 1)

    waiting = list(sockets)
    while True:
        for node, (a, b) in enumerate(outer.gates, outer.first_gate):
            if node not in made and a >> 1 in made and b >> 1 in made:
                made[node] = aig.and_(literal(a), literal(b))
        if not waiting:
            break
        ready = [s for s in waiting if all(outer.outputs[i] >> 1 in made for i in s.reads)]
        if not ready:
            raise NotApplicable("a generated module reads what it drives")
        for socket in ready:
            waiting.remove(socket)
            _, inner = socket.chain.machines[min(step, len(socket.chain.machines) - 1)]
            values = [*(literal(outer.outputs[index]) for index in socket.reads), FALSE, FALSE]
            made |= zip(
                (index + 1 for index in socket.drives), aig.step(inner, values)[0], strict=True
            )
    aig.equations += [equation.renamed(literal) for equation in outer.equations]
    aig.equations.sort(key=lambda equation: max(equation.bits))
    read = {index for socket in sockets for index in socket.reads}
    inputs = outer.inputs - len(driven)
    machine = aig.freeze(
        variables[:inputs],
        dict(zip(variables[inputs:], map(literal, outer.next_state), strict=True)),
        [literal(output) for index, output in enumerate(outer.outputs) if index not in read],
    )
    return replace(machine, initial=outer.initial)
