"""Lets moves see the user's registers inside the regions, and gives those back afterwards.

A register whose value a region both reads and computes becomes one of the region's circuit, named
for the input that it replaces. If anything else reads it, its next value stays an output too.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.rewrites.cells.estimate import Pin
from evoharness.eda_flow.rewrites.cells.windows import redirected
from evoharness.eda_flow.rewrites.circuit import OUTPUTS, Circuit, Name, Register
from evoharness.eda_flow.rewrites.passes.registers import merge_registers
from evoharness.eda_flow.rewrites.regions.clocking import Clocking
from evoharness.eda_flow.rewrites.regions.outline import Outline


class Held(NamedTuple):
    """One of the user's registers."""

    reads: tuple[Pin, ...]
    takes: Pin
    outer: int
    """Its place among the registers of the rest."""
    reset: bool | None
    initial: bool | None
    is_shown: bool
    """Whether it must stay where it is."""

    @property
    def name(self) -> Name:
        return Name(*self.reads[0])


def find_held(outline: Outline, clocks: Sequence[Clocking]) -> Iterator[Held]:
    rest, counts = outline.circuit, Counter(socket.region for socket in outline.sockets)
    readers, places = rest.readers(), {node: i for i, node in enumerate(rest.registers)}
    for region, _, pins in outline.sockets:
        if counts[region] > 1:
            continue
        local = {
            (f"{region}.{port}", index): [(f"{region}.{name}", i) for name, i in inputs]
            for (port, index), inputs in clocks[region].readers.items()
        }
        reads: dict[int, list[Pin]] = {}
        for own, met in pins.items():
            for index, signal in enumerate(rest.outputs.get(met, ())):
                reads.setdefault(signal, []).append((own, index))
        elsewhere = {
            s >> 1 for p, word in rest.outputs.items() if p not in pins.values() for s in word
        }
        for own, met in pins.items():
            held, is_shown = [], False
            for index, signal in enumerate(rest.inputs.get(met, ())):
                if not readers[signal >> 1]:
                    continue
                node, *others = readers[signal >> 1]
                register = rest.registers.get(node)
                if (
                    not register
                    or others
                    or register.d != signal
                    or 2 * node not in reads
                    or set(reads[2 * node]) != set(local.get((own, index), ()))
                    or register.protected
                    or (register.reset is not None and not clocks[region].reset)
                    or (register.initial is None and rest.has_initial_values)
                ):
                    is_shown = True
                    continue
                is_shown |= node in elsewhere or readers[node] != [OUTPUTS]
                at = tuple(reads[2 * node]), (own, index), places[node]
                held.append(Held(*at, register.reset, register.initial, False))
            yield from (one._replace(is_shown=is_shown) for one in held)


def take_in(circuit: Circuit, held: Sequence[Held]) -> tuple[Circuit, dict[int, int]]:
    """The circuit with those registers; and the index there of each that the rest loses."""
    new, made = circuit.fork(), dict[int, int]()
    # Two regions' registers that take the same constant would be merged into one.
    held = [one for one in held if circuit.outputs[one.takes[0]][one.takes[1]] > TRUE]
    for one in held:
        d = circuit.outputs[one.takes[0]][one.takes[1]]
        q = new.register(Register(d, one.reset, initial=one.initial), one.name)
        made |= {circuit.inputs[p][i] ^ flip: q ^ flip for p, i in one.reads for flip in (0, 1)}
    new = redirected(new, made, range(len(new)))
    new.has_initial_values = any(one.initial is not None for one in held)
    hidden = [one for one in held if not one.is_shown]
    while True:
        outputs = {port: list(word) for port, word in new.outputs.items()}
        for port, index in (one.takes for one in hidden):
            outputs[port][index] = FALSE
        closed = new.fork()
        closed.outputs = {port: tuple(word) for port, word in outputs.items()}
        closed = merge_registers(closed)
        # One that is a constant, a duplicate or unread keeps its next value as an output.
        places = {closed.names.get(node): index for index, node in enumerate(closed.registers)}
        if all(one.name in places for one in hidden):
            return closed, {one.outer: places[one.name] for one in hidden}
        hidden = [one for one in hidden if one.name in places]


def give_back(
    circuit: Circuit, held: Sequence[Held], hidden: Collection[int]
) -> tuple[Circuit, dict[int, Held], set[str]]:
    """The circuit without the registers that are still the user's, and those by their old nodes.

    A word that has lost a bit stays inside. The last result has the outputs that were for those.
    """
    nodes = {circuit.names.get(node): node for node in circuit.registers}
    moved = {one.takes[0] for one in held if one.outer in hidden and one.name not in nodes}
    outputs = {port: list(word) for port, word in circuit.outputs.items() if port not in moved}
    own = {}
    for one in held:
        (port, index), node = one.takes, nodes.get(one.name)
        if node and port not in moved:
            if one.outer in hidden:
                outputs[port][index] = circuit.registers[node].d
            if outputs[port][index] == circuit.registers[node].d:
                own[node] = one
    new = circuit.fork()
    new.outputs = {port: tuple(word) for port, word in outputs.items()}
    inputs = {node: circuit.inputs[one.reads[0][0]][one.reads[0][1]] for node, one in own.items()}
    return new.rebuilt(replaced=inputs), own, moved
