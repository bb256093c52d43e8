"""A certificate for generated modules: each of their steps, set into the rest of the design."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.certificate import Part, Relation, Step
from evoharness.eda_flow.rewrites.cells.estimate import Pin
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.regions.outline import Outer, places_of


def embedded(
    outer: Outer, ports: Sequence[Port], inner: Step, lost: Mapping[int, int] | None
) -> Step:
    """The registers of the rest come first.

    `lost` has those of them that become the regions' own in this step, each with its index there.
    It is None for the first step, which starts from a source.
    """
    assert inner.circuit and inner.relations is not None
    count = len(outer.machine.next_state)
    probes = [int(part.signal) for relation in inner.relations for part in relation.parts]
    machine, found = _joined(outer, ports, inner.circuit, probes)
    if lost is None:
        shift = machine.register(0) - outer.machine.register(0)
        named = ((label, n + shift * (n > TRUE)) for label, n in outer.labels)
        return Step([Relation((label,), (Part(n),)) for label, n in named], machine)
    places = (count + lost[index] if index in lost else index for index in range(count))
    relations = [Relation((i,), (Part(machine.register(at)),)) for i, at in enumerate(places)]
    for registers, parts in inner.relations:
        moved = tuple(part._replace(signal=next(found)) for part in parts)
        relations.append(Relation(tuple(count + int(index) for index in registers), moved))
    return Step(relations, machine)


@dataclass
class _Copy:
    """Of a machine, in the joined graph."""

    machine: FrozenAig
    reads: dict[int, tuple["_Copy", int]] = field(default_factory=dict)
    """For an input's node, the machine and the literal that it is wired to."""
    made: dict[int, int] = field(default_factory=lambda: {0: FALSE})

    def literal(self, old: int) -> int:
        return self.made[old >> 1] ^ (old & 1)

    def build(self, aig: Aig, wanted: Sequence[int] | None) -> None:
        """Those of these literals whose inputs are there, or else every gate that can be made.

        Gates keep their order as far as they can, so that each adder stays in one piece.
        """
        machine, made = self.machine, self.made
        made |= {n: of.literal(s) for n, (of, s) in self.reads.items() if s >> 1 in of.made}
        ready, gates = set(made), list(enumerate(machine.gates, machine.first_gate))
        if wanted is not None:
            for node, (a, b) in gates:
                if a >> 1 in ready and b >> 1 in ready:
                    ready.add(node)
            ready.intersection_update(literal >> 1 for literal in wanted)
            for node, (a, b) in reversed(gates):
                if node in ready:
                    ready.update((a >> 1, b >> 1))
        for node, (a, b) in gates:
            if (
                node not in made
                and a >> 1 in made
                and b >> 1 in made
                and (wanted is None or node in ready)
            ):
                made[node] = aig.and_(made[a >> 1] ^ (a & 1), made[b >> 1] ^ (b & 1))


def _joined(
    outer: Outer, ports: Sequence[Port], inner: FrozenAig, probes: Sequence[int]
) -> tuple[FrozenAig, Iterator[int]]:
    """The first copy of `inner` is the first instance of every region, and has the registers."""
    rest, copies, met = _Copy(outer.machine), list[_Copy](), set[int]()
    inputs, outputs = (places_of(ports, direction) for direction in ("input", "output"))
    outer_inputs, outer_outputs, seen = (
        _places(outer.inputs),
        _places(outer.outputs),
        Counter[int](),
    )
    for region, _, pins in outer.sockets:
        copies += [_Copy(inner)] * (seen[region] == len(copies))
        copy = copies[seen[region]]
        seen[region] += 1
        for port in (port for port in ports if port.name in pins):
            for index in range(port.width):
                own, other = (port.name, index), (pins[port.name], index)
                if port.direction == "input":
                    met.add(at := outer_outputs[other])
                    copy.reads[1 + inputs[own]] = rest, outer.machine.outputs[at]
                else:
                    rest.reads[1 + outer_inputs[other]] = copy, inner.outputs[outputs[own]]
    if not copies:
        raise NotApplicable("no output depends on it")

    aig, first = Aig(), copies[0]
    free = [node for node in range(1, outer.machine.first_gate) if node not in rest.reads]
    rest.made |= zip(free, variables := aig.variables(len(free)), strict=True)
    data = outer.machine.inputs - len(rest.reads)
    state = [*variables[data - 2 : data], *aig.variables(len(inner.next_state))]
    first.made |= enumerate(state, inner.inputs - 1)
    while any(copy.reads.keys() - copy.made.keys() for copy in (rest, *copies)):
        before = sum(len(copy.made) for copy in (rest, *copies))
        rest.build(aig, None)
        for copy in copies:
            copy.build(aig, [*inner.outputs, *inner.next_state])
        if before == sum(len(copy.made) for copy in (rest, *copies)):
            raise NotApplicable("a generated module reads what it drives")
    for copy in (rest, *copies):
        copy.build(aig, None)
        whole = (e for e in copy.machine.equations if all(n >> 1 in copy.made for n in e.literals))
        aig.equations += [equation.renamed(copy.literal) for equation in whole]
    aig.equations.sort(key=lambda equation: max(equation.bits))
    loaded = itertools.chain(
        map(rest.literal, outer.machine.next_state), map(first.literal, inner.next_state)
    )
    shown = [rest.literal(n) for index, n in enumerate(outer.machine.outputs) if index not in met]
    machine = aig.freeze(
        variables[:data],
        dict(zip(variables[data:] + state[2:], loaded, strict=True)),
        [*shown, *map(first.literal, probes)],
    )
    count = len(outer.machine.next_state)
    initial = outer.machine.initial | {count + i: value for i, value in inner.initial.items()}
    found = iter(machine.outputs[len(shown) :])
    return replace(machine, outputs=machine.outputs[: len(shown)], initial=initial), found


def _places(pins: Sequence[Pin]) -> dict[Pin, int]:
    return {pin: index for index, pin in enumerate(pins)}
