"""A flat module of Yosys cells, read from the JSON that Yosys writes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import from_json

from evoharness.eda_flow.frontend.ports import Bit, Port, Wire


class Cell(NamedTuple):
    kind: str
    pins: dict[str, list[Bit]]
    parameters: dict[str, str]
    attributes: dict[str, str]

    @property
    def result(self) -> list[Bit]:
        return self.pins.get("Y") or self.pins.get("Q", [])

    @property
    def signed(self) -> bool:
        return all(int(v, 2) for name, v in self.parameters.items() if name.endswith("_SIGNED"))


@dataclass(frozen=True)
class Module:
    ports: list[Port]
    wires: list[Wire]
    """Those that the source names, the ports among them."""
    cells: list[Cell]
    parameters: dict[str, str]
    """Each value as Yosys writes it: a string of bits, or a text."""
    warnings: list[str]

    def bit_names(self) -> dict[Bit, str]:
        """A name for each bit: an input's, else a register's own, else the shortest."""
        inputs = {port.name for port in self.ports if port.direction == "input"}

        def rank(wire: Wire) -> tuple[bool, bool, int]:
            return wire.name not in inputs, "register" not in wire.attributes, len(wire.name)

        names: dict[Bit, str] = {}
        for wire in sorted(self.wires, key=rank):
            for bit, name in zip(wire.bits, wire.bit_names(), strict=True):
                names.setdefault(bit, name)
        return names

    def register_names(self) -> dict[str, Bit]:
        """Every name of a flip-flop's output, and of a register that has become a constant."""
        outputs = {bit for cell in self.cells for bit in cell.pins.get("Q", ())}
        return {
            name: bit
            for wire in self.wires
            for bit, name in zip(wire.bits, wire.bit_names(), strict=True)
            if bit in outputs or (isinstance(bit, str) and "register" in wire.attributes)
        }

    def initial_values(self) -> dict[Bit, int]:
        pairs = (pair for wire in self.wires for pair in zip(wire.bits, wire.initial, strict=False))
        return {bit: int(value) for bit, value in pairs if value in "01"}


def read_module(text: bytes, name: str, warnings: list[str]) -> Module:
    module = from_json(text)["modules"][name]
    named = ((n, w) for n, w in module["netnames"].items() if w["bits"] and not w["hide_name"])
    wires = {name: _wire(name, wire) for name, wire in named}
    ports = [Port(**vars(wires[n]), direction=p["direction"]) for n, p in module["ports"].items()]
    cells = [
        Cell(cell["type"], cell["connections"], cell["parameters"], cell["attributes"])
        for cell in module["cells"].values()
    ]
    parameters = module.get("parameter_default_values", {})
    return Module(ports, list(wires.values()), cells, parameters, warnings)


def _wire(name: str, wire: dict[str, Any]) -> Wire:
    bits, low = tuple(wire["bits"]), wire.get("offset", 0)
    left, right = (low, low + len(bits) - 1) if wire.get("upto") else (low + len(bits) - 1, low)
    signed, attributes = bool(wire.get("signed")), wire["attributes"]
    initial = attributes.get("init", "")[::-1]
    return Wire(name, left, right, signed, bits, frozenset(attributes), initial)
