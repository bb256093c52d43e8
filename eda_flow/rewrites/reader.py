"""Reads Verilog into a circuit through Yosys, with its sums and multiplexers left whole."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.rewrites.circuit import (
    FALSE,
    TRUE,
    Circuit,
    Name,
    NotApplicable,
    Op,
    Register,
    Word,
)
from evoharness.eda_flow.rewrites.linear import Linear, Term, terms_of
from evoharness.eda_flow.rewrites.multipliers import booth_product, product
from evoharness.eda_flow.rewrites.ports import Interface, Port
from evoharness.eda_flow.tools.process import ToolError, scratch
from evoharness.eda_flow.tools.yosys import run_yosys

Module = dict[str, Any]
"""One module of Yosys's JSON."""

_COMPARISONS = {"$lt": (False, 0), "$gt": (True, 0), "$ge": (False, 1), "$le": (True, 1)}
"""As `a < b`: whether to swap the operands, and whether to invert the answer."""
_WHOLE = ("$add", "$sub", "$neg", "$mul", "$mux", "$pmux", *_COMPARISONS)
_DERIVED = "derived resets"
"""Listed as an output while a design is read; no port can have this name."""
_FLIP_FLOP = re.compile(r"\$_DFF_P(?:([NP])([01]))?_")
_SCRIPT = """
read_verilog -sv -defer design.v wrapper.v
hierarchy -check -top evoharness_wrapper
delete evoharness_wrapper
hierarchy -auto-top
proc
setattr -set holds_state 1 t:$*dff* %co:+[Q] w:* %i
setattr -mod -unset keep_hierarchy
setattr -unset keep_hierarchy -unset keep -unset init
flatten -noscopeinfo
hierarchy
delete t:$print t:$check
opt_expr -keepdc
opt_clean
wreduce t:$mul
peepopt
opt -nodffe -nosdff -keepdc
memory -nordff
opt -nodffe -nosdff -keepdc
dffunmap
techmap * {whole}
opt_expr -mux_undef t:$mux t:$_MUX_
opt_clean
write_json design.json
"""


def elaborate(design: Design, source: str, cache: Cache) -> Module:
    script = _SCRIPT.format(whole=" ".join(f"t:{cell} %d" for cell in _WHOLE))
    # Parameters set on Yosys's command line would lose their sign.
    values = ", ".join(f".{name}({value})" for name, value in design.parameters.items())
    instance = f"{design.top} #({values})" if values else design.top
    wrapper = f"module evoharness_wrapper; {instance} top (); endmodule\n"

    def run() -> Module:
        with scratch() as folder:
            (folder / "design.v").write_text(source, encoding="utf-8")
            (folder / "wrapper.v").write_text(wrapper, encoding="utf-8")
            done = run_yosys(script, folder)
            if error := re.search("^.*ERROR:.*", done.output, re.MULTILINE):
                raise NotApplicable(f"Yosys cannot read it: {error[0]}")
            if done.returncode:
                raise ToolError(f"Yosys failed with status {done.returncode}: {done.output[-500:]}")
            modules: dict[str, Module] = json.loads((folder / "design.json").read_bytes())[
                "modules"
            ]
        return next(module for module in modules.values() if "top" in module["attributes"])

    return cache.get("rewrites.elaborate", [wrapper, source], Module, run)


def read_interface(design: Design, source: str, module: Module) -> Interface:
    ports = tuple(
        Port(
            name,
            port["direction"],
            len(port["bits"]),
            port.get("offset", 0),
            bool(port.get("upto")),
            bool(port.get("signed")),
        )
        for name, port in module["ports"].items()
    )
    # Yosys sorts the parameters, but an instance may set them by position. In a module whose
    # header lists some, those of the body are local.
    text = re.split(rf"\bmodule\s+\\?{re.escape(design.top)}\b\s*", source)[-1]
    declared = re.findall(r"([\w$]+)\s*=", text.split(";")[0] if text[0] == "#" else text)
    values = {k: _verilog_value(v) for k, v in module.get("parameter_default_values", {}).items()}
    values |= {name: str(value) for name, value in design.parameters.items()}
    parameters = {name: values[name] for name in declared if name in values}
    return Interface(ports, parameters)


def _verilog_value(value: str) -> str:
    if re.fullmatch("[01]{32}", value):
        return str(int(value, 2) - (int(value[0]) << 32))
    if re.fullmatch("[01xz]+", value):
        return f"{len(value)}'b{value}"
    return json.dumps(re.sub("^([01xz]* *) $", r"\1", value))


def narrowest_operands(module: Module) -> list[int]:
    """For each multiplication of two variables, the width of the narrower."""
    return [
        min(len({bit for bit in cell["connections"][pin] if isinstance(bit, int)}) for pin in "AB")
        for cell in module["cells"].values()
        if cell["type"] == "$mul"
    ]


def read_circuit(design: Design, module: Module, *, booth: bool = False) -> Circuit:
    return _Reader(design, module, booth).read()


class _Reader:
    def __init__(self, design: Design, module: Module, booth: bool) -> None:
        self.design, self.module, self.booth = design, module, booth
        self.circuit = Circuit()
        self.wires: defaultdict[int, int] = defaultdict(lambda: self.circuit.leaf(Op.WIRE))
        self.drivers: dict[int, int] = {}

    def read(self) -> Circuit:
        circuit = self.circuit
        for name, port in self.module["ports"].items():
            if port["direction"] == "inout":
                raise NotApplicable(f"the port {name} is bidirectional")
            if port["direction"] == "input":
                word = [circuit.leaf(Op.INPUT, Name(name, i)) for i in range(len(port["bits"]))]
                circuit.inputs[name] = tuple(word)
                self.wires.update(zip(port["bits"], word, strict=True))
        for name, port in self.module["ports"].items():
            if port["direction"] == "output":
                circuit.outputs[name] = self.word(port["bits"])
        for cell in self.module["cells"].values():
            pins = {pin: self.word(bits) for pin, bits in cell["connections"].items()}
            result = self.cell(cell, pins)
            for wire, signal in zip(pins.get("Y") or pins["Q"], result, strict=True):
                self.drivers[wire >> 1] = signal
        self.name_signals()
        circuit = circuit.rebuilt(replaced=self.drivers)
        if circuit.depends(circuit.outputs.pop(_DERIVED, ()), circuit.input_signals()):
            raise NotApplicable("an asynchronous reset comes from an input through logic")
        return circuit.rebuilt()

    def word(self, bits: Sequence[int | str]) -> Word:
        """Undefined bits become zeros."""
        return tuple(self.wires[b] if isinstance(b, int) else int(b == "1") for b in bits)

    def name_signals(self) -> None:
        """Of a signal's names, take the one it was declared a register by, or the most local."""
        nets = [(name, net) for name, net in self.module["netnames"].items() if "$" not in name]
        nets.sort(key=lambda n: ("holds_state" not in n[1]["attributes"], n[0].count("."), n[0]))
        for name, net in nets:
            for i, wire in enumerate(self.word(net["bits"])):
                if wire >> 1 in self.drivers:
                    bit = i + max(0, net.get("offset", 0)) if len(net["bits"]) > 1 else None
                    self.circuit.names.setdefault(wire >> 1, Name(name, bit))

    def cell(self, cell: dict[str, Any], pins: dict[str, Word]) -> Word:
        circuit, kind = self.circuit, cell["type"]
        a, b, selects = (pins.get(pin, ()) for pin in "ABS")
        if flip_flop := _FLIP_FLOP.fullmatch(kind):
            return (self.flip_flop(pins, *flip_flop.groups()),)
        if kind == "$_NOT_":
            return (a[0] ^ 1,)
        if kind in ("$_AND_", "$_OR_", "$_XOR_", "$_XNOR_"):
            gate = {"$_AND_": circuit.and_, "$_OR_": circuit.or_}.get(kind, circuit.xor)
            return (gate(*a, *b) ^ (kind == "$_XNOR_"),)
        if kind in ("$_MUX_", "$mux", "$pmux"):
            selects = (*selects, circuit.any_of(selects) ^ 1)
            return tuple(circuit.select(selects, (*b[i :: len(a)], a[i])) for i in range(len(a)))
        if kind not in _WHOLE:
            raise NotApplicable(f"it has a {kind} cell, which the rewriter does not model")
        signed = all(int(v, 2) for k, v in cell["parameters"].items() if k.endswith("_SIGNED"))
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

    def flip_flop(self, pins: dict[str, Word], edge: str | None, value: str | None) -> int:
        circuit, inputs, reset = self.circuit, self.circuit.inputs, self.design.reset
        if pins["C"] != inputs.get(self.design.clock or ""):
            raise NotApplicable("a register is not on the rising edge of the design's clock")
        (d,) = pins["D"]
        if edge is None:
            return circuit.register(Register(d))
        if reset and pins["R"] == inputs[reset.name] and reset.active_low == (edge == "N"):
            return circuit.register(Register(d, value == "1"))
        # A reset that registers drive, as a synchroniser's do, lasts until an edge at least. So it
        # is the same as forcing both sides of a plain register.
        active = pins["R"][0] ^ (edge == "N")
        circuit.outputs[_DERIVED] = (*circuit.outputs.get(_DERIVED, ()), active)
        selects, forced = (active, active ^ 1), int(value == "1")
        q = circuit.register(Register(circuit.select(selects, (forced, d))))
        return circuit.select(selects, (forced, q))
