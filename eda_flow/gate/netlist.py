"""Reads a flat netlist, from any flow, by the functions in the cell library."""

import re
from collections.abc import Sequence
from dataclasses import replace

from evoharness.eda_flow.frontend.ports import Bit, Port
from evoharness.eda_flow.frontend.verilog import COMMENT, ESCAPED_NAME
from evoharness.eda_flow.frontend.wiring import GATES, MAX_GATES, ONE, ZERO, Flop, Override, Wiring
from evoharness.eda_flow.gate.structure import Logic
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.technology.liberty import parse_function
from evoharness.eda_flow.technology.library import Library

_MAX_BYTES = 400 * MAX_GATES
_UNDRIVEN = ""
_NAME = r"(?:\\\S+\s|[A-Za-z_][\w$]*)"
_DECLARATION = re.compile(
    r"(input|output|inout|wire)\b\s*(?:wire\b|signed\b|\s)*(?:\[\s*(-?\d+)\s*:\s*(-?\d+)\s*\])?(.*)",
    re.DOTALL,
)
_PIN = re.compile(r"\.(\w+)\s*\(\s*((?:\\\S+\s|[^()])*+)\)")
_OPERAND = re.compile(rf"(\d+)'s?([bdh])(\w+)|({_NAME})\s*(?:\[(-?\d+)(?::(-?\d+))?\])?")


def read_netlist(text: str, ports: Sequence[Port], library: Library) -> Logic:
    """The netlist's logic, with its ports in the order of `ports`."""
    if len(text) > _MAX_BYTES:
        raise Refusal("limits", f"The netlist is over the limit of {_MAX_BYTES:,} bytes.")
    plain = re.sub(rf"({ESCAPED_NAME})|{COMMENT}|\(\*(?s:.*?)\*\)", r"\1", text)
    statements = re.findall(r"\s*((?:[^;\\]++|\\\S++)++);", plain)
    reader = _Reader(library)
    for statement in [s for s in statements if not reader.declare(s)]:
        reader.read(statement)
    if len(reader.wiring.gates) > MAX_GATES:
        raise Refusal("limits", f"The netlist is over the limit of {MAX_GATES:,} gates.")
    for port in ports:
        bits = reader.nets(f"\\{port.name} ")
        if (reader.directions.get(port.name), len(bits)) != (port.direction, port.width):
            raise Refusal("netlist", f"The netlist's port `{port.name}` is not the source's.")
        reader.wiring.ports.append(replace(port, bits=tuple(bits)))
    return Logic(reader.wiring, lambda net: f"The netlist's `{net}`")


class _Reader:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.wiring = Wiring([])
        self.directions: dict[str, str] = {}
        self._vectors: dict[str, list[Bit]] = {}
        self._driven: set[Bit] = {ZERO, ONE}

    def declare(self, statement: str) -> bool:
        found = _DECLARATION.match(statement)
        if found is None:
            return False
        kind, left, right, names = found.groups()
        for name in map(_unescaped, re.findall(_NAME, names + " ")):
            if left:
                self._vectors[name] = _bits(name, left, right)
            if kind != "wire":
                self.directions[name] = kind
            if kind == "input":
                self._driven.update(self._vectors.get(name, [name]))
        return True

    def read(self, statement: str) -> None:
        kind, _, rest = statement.partition(" ")
        if kind == "assign":
            target, _, source = rest.partition(" = ")
            for net, driver in zip(self.nets(target), self.nets(source), strict=False):
                self.wiring.gates[self._drive(net)] = (GATES["$_BUF_"], [driver])
        elif kind != "module":
            pins = {pin: self.nets(value)[0] for pin, value in _PIN.findall(rest) if value}
            if pins:  # Tap and fill cells have none.
                self._cell(kind, rest.split()[0], pins)

    def _cell(self, name: str, instance: str, pins: dict[str, Bit]) -> None:
        cell = self._library.cells.get(name)
        if cell is None:
            raise Refusal("netlist", f"The netlist has a {name}, which is not plain logic.")
        operands = [pins.get(pin, _UNDRIVEN) for pin in cell.inputs]
        outputs = [(pins.get(pin), f) for pin, f in zip(cell.outputs, cell.functions, strict=True)]
        if flip_flop := cell.flip_flop:
            (state, _), *others = outputs
            state = self._drive(state or f"state {len(self.wiring.flops)}")
            inverse, following = f"not {state}", f"next {state}"
            next_state = parse_function(flip_flop.next_state, cell.inputs + flip_flop.variables)
            self.wiring.gates[following] = (next_state, [*operands, state, inverse])
            overrides = [
                Override(net, control.active_high, ONE if control.value else ZERO)
                for net, control in zip(operands[1:], flip_flop.controls, strict=False)
            ]
            self.wiring.flops[state] = Flop(operands[-1], True, following, overrides)
            # Yosys names a flip-flop after its register.
            if named := re.fullmatch(r"\\?(.+)\$_\w+_", instance):
                self.wiring.names[state] = named[1]
            self.wiring.gates[inverse] = (GATES["$_NOT_"], [state])
            operands, outputs = [state, inverse], others
        for net, function in outputs:
            if net:
                self.wiring.gates[self._drive(net)] = (function, operands)

    def _drive(self, net: Bit) -> Bit:
        if net in self._driven:
            raise Refusal("netlist", f"The netlist's `{net}` has a second driver.")
        self._driven.add(net)
        return net

    def nets(self, expression: str) -> list[Bit]:
        """From the least significant bit."""
        if expression.isidentifier():
            return self._vectors.get(expression) or [expression]
        nets: list[Bit] = []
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


def _bits(name: str, left: str, right: str) -> list[Bit]:
    """The space keeps a vector's bit apart from an escaped name that looks like one."""
    step = 1 if int(left) >= int(right) else -1
    return [f"{name} [{index}]" for index in range(int(right), int(left) + step, step)]


def _constant(width: int, base: str, digits: str) -> list[Bit]:
    if re.search("[xzXZ]", digits):
        return [_UNDRIVEN] * width
    value = int(digits, {"b": 2, "d": 10, "h": 16}[base])
    return [ONE if value >> bit & 1 else ZERO for bit in range(width)]
