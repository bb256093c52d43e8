"""Reads a flat Nangate45 netlist, from any flow, by the functions in the cell library."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Sequence

from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.frontend.preprocess import COMMENT, ESCAPED_NAME
from evoharness.eda_flow.gate.aig import Aig
from evoharness.eda_flow.gate.elaborate import MAX_CELLS
from evoharness.eda_flow.gate.structure import (
    ONE,
    ZERO,
    Flop,
    Function,
    Logic,
    Port,
    Wiring,
    connect,
)
from evoharness.eda_flow.refusal import Refusal

_MAX_BYTES = 400 * MAX_CELLS
_NAME = r"(?:\\\S+\s|[A-Za-z_][\w$]*)"
_DECLARATION = re.compile(
    r"(input|output|inout|wire)\b\s*(?:wire\b|signed\b|\s)*(?:\[\s*(-?\d+)\s*:\s*(-?\d+)\s*\])?(.*)",
    re.DOTALL,
)
_PIN = re.compile(r"\.(\w+)\s*\(\s*((?:\\\S+\s|[^()])*+)\)")
_OPERAND = re.compile(rf"(\d+)'s?([bdh])(\w+)|({_NAME})\s*(?:\[(-?\d+)(?::(-?\d+))?\])?")
_OPERATORS = {ast.BitAnd: Aig.both, ast.BitOr: Aig.either, ast.BitXor: Aig.differ}


def read_netlist(text: str, ports: Sequence[Port]) -> Logic:
    """The netlist's logic, with its ports in the order of `ports`."""
    if len(text) > _MAX_BYTES:
        raise Refusal("limits", f"The netlist is over the limit of {_MAX_BYTES:,} bytes.")
    plain = re.sub(rf"({ESCAPED_NAME})|{COMMENT}|\(\*(?s:.*?)\*\)", r"\1", text)
    statements = re.findall(r"\s*((?:[^;\\]++|\\\S++)++);", plain)
    reader = _Reader()
    for statement in [s for s in statements if not reader.declare(s)]:
        reader.read(statement)
    if len(reader.wiring.gates) > MAX_CELLS:
        raise Refusal("limits", f"The netlist is over the limit of {MAX_CELLS:,} gates.")
    for port in ports:
        found = reader.ports.get(port.name)
        if not found or (found.direction, len(found.nets)) != (port.direction, len(port.nets)):
            raise Refusal("netlist", f"The netlist's port `{port.name}` is not the source's.")
        reader.wiring.ports.append(found)
    return Logic(reader.wiring, lambda net: f"The netlist's `{net}`")


class _Reader:
    def __init__(self) -> None:
        self.wiring = Wiring([])
        self.ports: dict[str, Port] = {}
        self._vectors: dict[str, list[str]] = {}
        self._driven: set[str] = {ZERO, ONE}

    def declare(self, statement: str) -> bool:
        found = _DECLARATION.match(statement)
        if found is None:
            return False
        kind, left, right, names = found.groups()
        for name in map(_unescaped, re.findall(_NAME, names + " ")):
            if left:
                self._vectors[name] = _bits(name, left, right)
            if kind != "wire":
                self.ports[name] = Port(name, kind, tuple(self._vectors.get(name, [name])))
            if kind == "input":
                self._driven.update(self.ports[name].nets)
        return True

    def read(self, statement: str) -> None:
        kind, _, rest = statement.partition(" ")
        if kind == "assign":
            target, _, source = rest.partition(" = ")
            for net, driver in zip(self._nets(target), self._nets(source), strict=False):
                self.wiring.gates[self._drive(net)] = (connect, (driver,))
        elif kind != "module":
            pins = {pin: self._nets(value)[0] for pin, value in _PIN.findall(rest) if value}
            if pins:  # Tap and fill cells have none.
                self._cell(kind, pins)

    def _cell(self, name: str, pins: dict[str, str]) -> None:
        cell = library().cells.get(name)
        if cell is None or re.match("SDFF|DL[HL]|TLAT|TBUF|TINV|CLKGATE", name):
            raise Refusal("netlist", f"The netlist has a {name}, which is not plain logic.")
        if name.startswith("DFF"):
            stored = self._drive(pins.get("Q") or f"not {pins.get('QN')}")
            levels = (("RN", ZERO), ("SN", ONE))
            overrides = tuple((pins[pin], False, value) for pin, value in levels if pin in pins)
            self.wiring.flops[stored] = Flop(pins.get("CK", ""), True, pins.get("D", ""), overrides)
            if "QN" in pins:
                self.wiring.gates[self._drive(pins["QN"])] = (_function("!Q", ("Q",)), (stored,))
            return
        operands = [pins.get(pin, "") for pin in cell.inputs]
        for pin, formula in cell.outputs.items():
            if pin in pins:
                function = _function(formula, cell.inputs)
                self.wiring.gates[self._drive(pins[pin])] = (function, operands)

    def _drive(self, net: str) -> str:
        if net in self._driven:
            raise Refusal("netlist", f"The netlist's `{net}` has a second driver.")
        self._driven.add(net)
        return net

    def _nets(self, expression: str) -> list[str]:
        """From the least significant bit."""
        if expression.isidentifier():
            return self._vectors.get(expression) or [expression]
        nets = []
        for width, base, digits, name, left, right in reversed(_OPERAND.findall(expression + " ")):
            if not name:
                nets += _constant(int(width), base, digits)
            elif left:
                nets += _bits(_unescaped(name), left, right or left)
            else:
                nets += self._vectors.get(_unescaped(name), [_unescaped(name)])
        return nets


def _unescaped(name: str) -> str:
    return name.removeprefix("\\").rstrip()


def _bits(name: str, left: str, right: str) -> list[str]:
    """The space keeps a vector's bit apart from an escaped name that looks like one."""
    step = 1 if int(left) >= int(right) else -1
    return [f"{name} [{index}]" for index in range(int(right), int(left) + step, step)]


def _constant(width: int, base: str, digits: str) -> list[str]:
    if re.search("[xzXZ]", digits):
        return [""] * width
    value = int(digits, {"b": 2, "d": 10, "h": 16}[base])
    return [ONE if value >> bit & 1 else ZERO for bit in range(width)]


@functools.cache
def _function(formula: str, pins: tuple[str, ...]) -> Function:
    def build(node: ast.expr) -> Function:
        if isinstance(node, ast.BinOp):
            operator, left, right = _OPERATORS[type(node.op)], build(node.left), build(node.right)
            return lambda aig, *given: operator(aig, left(aig, *given), right(aig, *given))
        if isinstance(node, ast.UnaryOp):
            operand = build(node.operand)
            return lambda aig, *given: operand(aig, *given) ^ 1
        if isinstance(node, ast.Name):
            index = pins.index(node.id)
            return lambda _, *given: given[index]
        return lambda *_: int(formula)

    return build(ast.parse(formula.replace("!", "~"), mode="eval").body)
