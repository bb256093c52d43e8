"""A flat module of Yosys cells, read from the JSON that Yosys writes."""

from __future__ import annotations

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
        """Of each bit's names: an input's, else one that a script marked `register`, else the
        shortest."""
        inputs = {port.name for port in self.ports if port.direction == "input"}
        names: dict[Bit, str] = {}
        for wire in sorted(
            self.wires,
            key=lambda w: (w.name not in inputs, "register" not in w.attributes, len(w.name)),
        ):
            for bit, name in zip(wire.bits, wire.bit_names(), strict=True):
                names.setdefault(bit, name)
        return names


def read_module(text: bytes, name: str, warnings: list[str]) -> Module:
    module = from_json(text)["modules"][name]
    return Module(
        [Port(n, **_declared(p), direction=p["direction"]) for n, p in module["ports"].items()],
        [Wire(n, **_declared(w)) for n, w in module["netnames"].items() if _is_named(w)],
        [
            Cell(cell["type"], cell["connections"], cell["parameters"], cell["attributes"])
            for cell in module["cells"].values()
        ],
        module.get("parameter_default_values", {}),
        warnings,
    )


def _is_named(wire: dict[str, Any]) -> bool:
    return bool(wire["bits"]) and not wire["hide_name"]


def _declared(wire: dict[str, Any]) -> dict[str, Any]:
    low = wire.get("offset", 0)
    high = low + len(wire["bits"]) - 1
    return {
        "left": low if wire.get("upto") else high,
        "right": high if wire.get("upto") else low,
        "signed": bool(wire.get("signed")),
        "bits": tuple(wire["bits"]),
        "attributes": frozenset(wire.get("attributes", ())),
    }
