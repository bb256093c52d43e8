"""Makes a circuit from Verilog, with its sums and multiplexers left whole."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate, lower
from evoharness.eda_flow.frontend.module import Cell, Module
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.frontend.wiring import GATES, Flop, flop_of
from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, NotApplicable, Op, Register, Word
from evoharness.eda_flow.rewrites.linear import Linear, Term, terms_of
from evoharness.eda_flow.rewrites.passes.multipliers import booth_product, product

_COMPARISONS = {"$lt": (False, 0), "$gt": (True, 0), "$ge": (False, 1), "$le": (True, 1)}
"""As `a < b`: whether to swap the operands, and whether to invert the answer."""
_ARITHMETIC = ("$add", "$sub", "$neg", "$mul", *_COMPARISONS)
_DERIVED = "derived resets"
"""Listed as an output while a design is read; no port can have this name."""
_CPU_LIMIT_S = 120


def lower_to_words(design: Design, source: str, cache: Cache) -> tuple[Elaborated, Module]:
    script = Path(__file__).with_suffix(".ys")
    try:
        read = elaborate(design, source, cache)
        module = cache.get(
            "rewrites.words", read.rtlil, Module, lambda: lower(read, script, _CPU_LIMIT_S)
        )
    except Refusal as refusal:
        raise NotApplicable(f"Yosys cannot read it: {refusal}") from refusal
    return read, module


def read_circuit(design: Design, module: Module, *, booth: bool = False) -> Circuit:
    return _Reader(design, module, booth).read()


class _Reader:
    def __init__(self, design: Design, module: Module, booth: bool) -> None:
        self.design, self.module, self.booth = design, module, booth
        self.circuit = Circuit()
        self.wires: defaultdict[Bit, int] = defaultdict(lambda: self.circuit.leaf(Op.WIRE))
        self.drivers: dict[int, int] = {}

    def read(self) -> Circuit:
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

    def cell(self, cell: Cell, pins: dict[str, Word]) -> Word:
        circuit, kind = self.circuit, cell.kind
        a, b, selects = (pins.get(pin, ()) for pin in "ABS")
        if kind.startswith("$_DFF_P") and (flop := flop_of(cell)):
            return (self.flip_flop(flop),)
        if kind in ("$_MUX_", "$mux", "$pmux"):
            selects = (*selects, circuit.any_of(selects) ^ 1)
            return tuple(circuit.select(selects, (*b[i :: len(a)], a[i])) for i in range(len(a)))
        if kind in GATES:
            return (GATES[kind](circuit, *a, *b),)
        if kind not in _ARITHMETIC:
            raise NotApplicable(f"it has a {kind} cell, which the rewriter does not model")
        signed = all(int(v, 2) for k, v in cell.parameters.items() if k.endswith("_SIGNED"))
        width = len(pins["Y"])
        if kind in _COMPARISONS:
            swap, invert = _COMPARISONS[kind]
            bits = max(len(a), len(b)) + 2
            terms = self.arithmetic("$sub", *((b, a) if swap else (a, b)), signed)
            return (circuit.sum(Linear.of(terms, bits))[-1] ^ invert, *[FALSE] * (width - 1))
        return circuit.sum(Linear.of(self.arithmetic(kind, a, b, signed), width))

    def arithmetic(self, kind: str, a: Word, b: Word, signed: bool) -> list[Term]:
        if kind == "$mul":
            variable = max(a) > TRUE and max(b) > TRUE
            multiply = booth_product if self.booth and variable else product
            return multiply(self.circuit, a, b, signed)
        left = terms_of(a, -1 if kind == "$neg" else 1, signed=signed)
        return left + terms_of(b, -1 if kind == "$sub" else 1, signed=signed)

    def flip_flop(self, flop: Flop) -> int:
        circuit, inputs, reset = self.circuit, self.circuit.inputs, self.design.reset
        if self.word([flop.clock]) != inputs.get(self.design.clock or ""):
            raise NotApplicable("a register is not on the rising edge of the design's clock")
        (d,) = self.word([flop.data])
        if not flop.overrides:
            return circuit.register(Register(d))
        ((control, active_high, value),) = flop.overrides
        if reset and self.word([control]) == inputs[reset.name] and reset.active_low != active_high:
            return circuit.register(Register(d, value == "1"))
        # A reset that registers drive, as a synchroniser's do, lasts until an edge at least. So it
        # is the same as forcing both sides of a plain register.
        active = self.word([control])[0] ^ (not active_high)
        circuit.outputs[_DERIVED] = (*circuit.outputs.get(_DERIVED, ()), active)
        selects, forced = (active, active ^ 1), int(value == "1")
        q = circuit.register(Register(circuit.select(selects, (forced, d))))
        return circuit.select(selects, (forced, q))
