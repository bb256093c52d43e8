"""Makes a circuit from Verilog, with its sums and multiplexers left whole."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import astuple, replace
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate, lower
from evoharness.eda_flow.frontend.module import Cell, Module, read_module
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.frontend.reading.failures import check_run
from evoharness.eda_flow.frontend.registers import baseline_has_initial_values
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.synchronisers import ProtectedRegister, protected_in_baseline
from evoharness.eda_flow.frontend.tristates import with_release_flags
from evoharness.eda_flow.frontend.verilog import flattened
from evoharness.eda_flow.frontend.wiring import GATES, SUMS, Flop, flop_of
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Term
from evoharness.eda_flow.logic.certificate import Part, Relation
from evoharness.eda_flow.logic.linear import Linear, operation_terms
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.circuit import (
    Circuit,
    Name,
    NotApplicable,
    Op,
    Protection,
    Register,
    Word,
)
from evoharness.eda_flow.rewrites.passes.comparisons import (
    EQUALITIES,
    compared_sum,
    compared_words,
    sum_equals,
)
from evoharness.eda_flow.rewrites.passes.multipliers import booth_product
from evoharness.eda_flow.tools.yosys import run_yosys, scripts_beside

_COMPARISONS = {"$lt": (False, 0), "$gt": (True, 0), "$ge": (False, 1), "$le": (True, 1)}
"""As `a < b`: whether to swap the operands, and whether to invert the answer."""
_ARITHMETIC = (*SUMS, *_COMPARISONS)
_DERIVED = "derived resets"
"""Listed as an output while a design is read; no port can have this name."""
_CPU_LIMIT_S = 120


def lower_to_words(design: Design, source: str, cache: Cache) -> tuple[Elaborated, Module]:
    try:
        read = elaborate(design, screen(source, synthesis=True), cache)
    except Refusal as refusal:
        raise NotApplicable(f"Yosys cannot read it: {refusal}") from refusal
    return read, words_of(design, read, cache)


def words_of(design: Design, read: Elaborated, cache: Cache) -> Module:
    try:
        name = "reader_keeping.ys" if protected_in_baseline(design, cache) else "reader.ys"
        script = Path(__file__).with_name(name)
        return cache.get(
            "rewrites.words", [read.rtlil, name], Module, lambda: lower(read, script, _CPU_LIMIT_S)
        )
    except Refusal as refusal:
        raise NotApplicable(f"Yosys cannot read it: {refusal}") from refusal


def lower_logic(netlist: str, top: str, cache: Cache) -> Module:
    """The same for a netlist with no registers, given as Yosys's JSON."""

    def compute() -> Module:
        files = {**scripts_beside(Path(__file__)), "in.json": netlist}
        run = check_run(run_yosys("script logic.ys", files, _CPU_LIMIT_S), "", top)
        return read_module(run.written["out.json"], top, [])

    try:
        return cache.get("rewrites.logic", netlist, Module, compute)
    except Refusal as refusal:
        raise NotApplicable(f"Yosys cannot read it: {refusal}") from refusal


def read_circuit(
    design: Design, module: Module, cache: Cache, slots: Collection[str] = ()
) -> Circuit:
    """With the moves in these slots, of those that are made as it is read.

    Its relations give each register by every name that the source has for it.
    """
    reader = _Reader(design, module, slots)
    if design.clock is None:
        return reader.read([])
    reader.circuit.has_initial_values = baseline_has_initial_values(design, cache)
    return reader.read(protected_in_baseline(design, cache))


class _Reader:
    def __init__(self, design: Design, module: Module, slots: Collection[str]) -> None:
        self.design, self.slots = design, slots
        self.adders = [cell for cell in module.cells if cell.kind in ("$add", "$sub")]
        self.circuit = Circuit()
        self.module, self.circuit.released = with_release_flags(module)
        self.registers: dict[Bit, int] = {}
        """The register behind each flip-flop's output."""
        self.wires: defaultdict[Bit, int] = defaultdict(lambda: self.circuit.leaf(Op.WIRE))
        self.drivers: dict[int, int] = {}
        self.foreign: set[int] = set()
        """Stand-ins for the registers on other clocks, which nothing may read."""

    def read(self, protected: Sequence[ProtectedRegister]) -> Circuit:
        circuit = self.circuit
        for port in self.module.ports:
            if port.direction == "inout":
                raise NotApplicable(f"the port {port.name} is bidirectional")
            if port.direction == "input":
                word = [circuit.leaf(Op.INPUT, Name(port.name, i)) for i in range(port.width)]
                circuit.inputs[port.name] = tuple(word)
                self.wires.update(zip(port.bits, word, strict=True))
        for port in self.module.ports:
            if port.direction == "output":
                circuit.outputs[port.name] = self.word(port.bits)
        for cell in self.module.cells:
            pins = {pin: self.word(bits) for pin, bits in cell.pins.items()}
            result = self.cell(cell, pins)
            for wire, signal in zip(pins.get("Y") or pins["Q"], result, strict=True):
                self.drivers[wire >> 1] = signal
        self.name_signals()
        self.set_initial_values()
        self.protect(protected)
        if self.foreign and not self.foreign.isdisjoint(circuit.live(self.drivers)):
            raise NotApplicable("a register is not on the rising edge of the design's clock")
        circuit = circuit.rebuilt(replaced=self.drivers)
        if circuit.depends(circuit.outputs.pop(_DERIVED, ()), circuit.input_signals()):
            raise NotApplicable("an asynchronous reset comes from an input through logic")
        return circuit.rebuilt()

    def word(self, bits: Sequence[Bit]) -> Word:
        """Undefined bits become zeros."""
        return tuple(self.wires[b] if isinstance(b, int) else int(b == "1") for b in bits)

    def name_signals(self) -> None:
        """Of a signal's names, take the one it was declared a register by, or the most local."""
        nets = [net for net in self.module.wires if "$" not in net.name]
        nets.sort(key=lambda net: ("register" not in net.attributes, net.name.count("."), net.name))
        for net in nets:
            for i, wire in enumerate(self.word(net.bits), max(0, min(net.left, net.right))):
                if wire >> 1 in self.drivers:
                    name = Name(net.name, i if net.width > 1 else None)
                    self.circuit.names.setdefault(wire >> 1, name)
        for label, bit in self.module.register_names().items():
            signal = self.registers.get(bit, int(bit == "1"))
            self.circuit.relations.append(Relation((label,), (Part(signal),)))

    def set_initial_values(self) -> None:
        """If any register has one, all get one, so that retiming can work out those of new ones."""
        given, registers = self.module.initial_values(), self.circuit.registers
        if self.circuit.has_initial_values:
            for net, signal in self.registers.items():
                register = registers[signal >> 1]
                registers[signal >> 1] = replace(
                    register, initial=bool(given.get(net, register.reset))
                )

    def protect(self, protected: Sequence[ProtectedRegister]) -> None:
        circuit, wires = self.circuit, {flattened(wire.name): wire for wire in self.module.wires}
        for name, positions, attributes, in_chain in map(astuple, protected):
            wire = wires.get(flattened(name))
            for position in positions if wire else ():
                if (
                    wire
                    and position < wire.width
                    and (q := self.registers.get(wire.bits[position]))
                ):
                    index = wire.right + position * (1 if wire.left >= wire.right else -1)
                    protection = Protection(
                        Name(name, index if wire.declared_range else None), attributes, in_chain
                    )
                    circuit.registers[q >> 1] = replace(
                        circuit.registers[q >> 1], protected=protection
                    )
                    circuit.names[q >> 1] = protection.name

    def cell(self, cell: Cell, pins: dict[str, Word]) -> Word:
        circuit, kind = self.circuit, cell.kind
        a, b, selects = (pins.get(pin, ()) for pin in "ABS")
        if kind.startswith("$_DFF_P") and (flop := flop_of(cell)):
            return (self.flip_flop(flop, cell.result[0]),)
        if kind in ("$_MUX_", "$mux", "$pmux"):
            selects = (*selects, circuit.any_of(selects) ^ 1)
            return tuple(circuit.select(selects, (*b[i :: len(a)], a[i])) for i in range(len(a)))
        if kind in GATES:
            return (GATES[kind](circuit, *a, *b),)
        if kind in EQUALITIES:
            return (self.equality(cell) ^ EQUALITIES[kind], *[FALSE] * (len(pins["Y"]) - 1))
        if kind not in _ARITHMETIC:
            raise NotApplicable(f"it has a {kind} cell, which the rewriter does not model")
        signed, width = cell.signed, len(pins["Y"])
        if kind in _COMPARISONS:
            swap, invert = _COMPARISONS[kind]
            bits = max(len(a), len(b)) + 2
            terms = self.arithmetic("$sub", *((b, a) if swap else (a, b)), signed)
            return (circuit.sum(Linear.of(terms, bits))[-1] ^ invert, *[FALSE] * (width - 1))
        return circuit.sum(Linear.of(self.arithmetic(kind, a, b, signed), width))

    def equality(self, cell: Cell) -> int:
        circuit, pairs, low = self.circuit, list(zip(*compared_words(cell), strict=True)), TRUE
        if "equality" in self.slots and (found := compared_sum(cell, self.adders)):
            a, b, other = map(self.word, (found.a, found.b, found.other))
            low = sum_equals(circuit, a, tuple(s ^ found.carry for s in b), int(found.carry), other)
            pairs = found.rest
        return circuit.and_(low, circuit.any_of(circuit.xor(*self.word(p)) for p in pairs) ^ 1)

    def arithmetic(self, kind: str, a: Word, b: Word, signed: bool) -> list[Term]:
        if kind == "$mul" and "multiplier" in self.slots and max(a) > TRUE and max(b) > TRUE:
            return booth_product(self.circuit, a, b, signed)
        return operation_terms(self.circuit, kind, a, b, signed)

    def flip_flop(self, flop: Flop, net: Bit) -> int:
        circuit, inputs, reset = self.circuit, self.circuit.inputs, self.design.reset
        if self.word([flop.clock]) != inputs.get(self.design.clock or ""):
            self.foreign.add((q := circuit.leaf(Op.WIRE)) >> 1)
            return q
        (d,) = self.word([flop.data])
        if not flop.overrides:
            return self.register(net, Register(d))
        ((control, active_high, value),) = flop.overrides
        if reset and self.word([control]) == inputs[reset.name] and reset.active_low != active_high:
            return self.register(net, Register(d, value == "1"))
        # A reset that registers drive, as a synchroniser's do, lasts until an edge at least. So it
        # is the same as forcing both sides of a plain register.
        active = self.word([control])[0] ^ (not active_high)
        circuit.outputs[_DERIVED] = (*circuit.outputs.get(_DERIVED, ()), active)
        selects, forced = (active, active ^ 1), int(value == "1")
        q = self.register(net, Register(circuit.select(selects, (forced, d))))
        return circuit.select(selects, (forced, q))

    def register(self, net: Bit, register: Register) -> int:
        self.registers[net] = self.circuit.register(register)
        return self.registers[net]
