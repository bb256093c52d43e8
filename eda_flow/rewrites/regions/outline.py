"""What is left of a design around its regions, found by reading it with those as black boxes."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import Elaborated, remainder_of
from evoharness.eda_flow.frontend.module import Module
from evoharness.eda_flow.frontend.ports import Direction, Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.logic.aig import TRUE, FrozenAig
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.cells.estimate import Pin
from evoharness.eda_flow.rewrites.certifier import as_machine
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.reader import read_circuit, words_of

_SPARE_NET = 0
"""Yosys numbers its nets from 2."""
_PATTERNS = 4096


class Socket(NamedTuple):
    """One instance of a generated module."""

    region: int
    path: str
    """Its flattened name."""
    pins: dict[str, str]
    """For each of its ports in the regions' logic, the port of the rest that it meets."""


@dataclass(frozen=True)
class Outer:
    """The rest of the design as the certificate has it."""

    machine: FrozenAig
    inputs: list[Pin]
    outputs: list[Pin]
    """What the machine's data inputs and its outputs stand for."""
    labels: list[tuple[str, int]]
    """Each name that the source has for a register, with the machine's literal."""
    sockets: list[Socket]


@dataclass(frozen=True)
class Outline:
    circuit: Circuit
    """A register has an initial value only if the source gives it one."""
    ports: list[Port]
    sockets: list[Socket]
    module: Module
    """What the circuit was read from."""

    def outer(self, design: Design) -> Outer:
        circuit, controls = self.circuit, (design.clock, design.reset and design.reset.name)
        machine, _ = as_machine(circuit, design)
        literals = {2 * node: machine.register(i) for i, node in enumerate(circuit.registers)}
        signals = [(str(label), int(part.signal)) for (label,), (part,) in circuit.relations]
        return Outer(
            machine,
            [(p, i) for p, w in circuit.inputs.items() if p not in controls for i in range(len(w))],
            [(p, i) for p, w in circuit.outputs.items() for i in range(len(w))],
            [(label, s if s <= TRUE else literals[s & ~1] ^ (s & 1)) for label, s in signals],
            self.sockets,
        )


def places_of(ports: Sequence[Port], direction: Direction) -> dict[Pin, int]:
    pins = ((p.name, i) for p in ports if p.direction == direction for i in range(p.width))
    return {pin: index for index, pin in enumerate(pins)}


def read_outline(
    design: Design, text: str, instances: Sequence[tuple[str, Sequence[Port]]], cache: Cache
) -> Outline:
    """Each region has the name of its instance, and its ports among those of all regions' logic."""
    try:
        rest = remainder_of(design, screen(text, synthesis=True), cache)
    except Refusal as refusal:
        raise NotApplicable(f"Yosys cannot read it: {refusal}") from refusal
    circuit = read_circuit(design, module := words_of(design, rest, cache), cache)
    given, nets = module.initial_values(), module.register_names()
    valued = {
        int(p.signal) >> 1 for (label,), (p,) in circuit.relations if nets[str(label)] in given
    }
    for node in circuit.registers.keys() - valued:
        circuit.registers[node] = replace(circuit.registers[node], initial=None)
    return Outline(circuit, rest.ports, list(_sockets(rest, instances)), module)


def shows_undefined(design: Design, module: Module, cache: Cache) -> bool:
    """Whether a `'bx` reaches a register or a port, as far as random states and inputs tell.

    One more input takes the place of every `'bx`.
    """
    if not any("x" in bits for cell in module.cells for bits in cell.pins.values()):
        return False
    port = Port("undefined bits", bits=(_SPARE_NET,), direction="input")
    cells = [
        cell._replace(
            pins={p: [_SPARE_NET if b == "x" else b for b in bits] for p, bits in cell.pins.items()}
        )
        for cell in module.cells
    ]
    circuit = read_circuit(design, replace(module, ports=[port, *module.ports], cells=cells), cache)
    machine, rng = as_machine(circuit, design)[0], random.Random(0)
    others = [rng.getrandbits(_PATTERNS) for _ in range(machine.first_gate - 2)]
    low, high = (machine.evaluate([x, *others], _PATTERNS) for x in (0, (1 << _PATTERNS) - 1))
    return any(low[n] != high[n] for n in (*machine.next_state, *machine.outputs))


def _sockets(rest: Elaborated, instances: Sequence[tuple[str, Sequence[Port]]]) -> Iterator[Socket]:
    widths = {port.name: port.width for port in rest.ports}
    for cut, (region, (instance, ports)) in itertools.product(rest.cuts, enumerate(instances)):
        if cut.kind == "macro" and cut.name.rpartition(".")[2] == instance:
            # A macro's ports are those that it drives, and then those that it reads, each by name.
            pins = sorted(ports, key=lambda port: (port.direction == "input", port.name))
            if [widths[name] for name in cut.ports] != [pin.width for pin in pins]:
                raise NotApplicable("a signal that it reads is made from the clock")
            yield Socket(
                region, cut.name, {p.name: n for p, n in zip(pins, cut.ports, strict=True)}
            )
