"""A flattened design of word-level cells, as Yosys's JSON, that can be walked and edited."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.frontend.ports import Bit, Direction
from evoharness.eda_flow.frontend.reading import readers
from evoharness.eda_flow.frontend.reading.failures import check_run
from evoharness.eda_flow.frontend.verilog import describe_name, flattened
from evoharness.eda_flow.logic.walks import cone
from evoharness.eda_flow.tools.yosys import run_yosys, scripts_beside

CONTROL_PINS = ("CLK", "ARST", "ALOAD", "AD", "SET", "CLR", "EN")
"""Of a register or a latch: those that act on an edge or a glitch, and not once a cycle."""
_BITWISE = ("$mux", "$not", "$pos", "$and", "$or", "$xor", "$xnor", "$dff", "$adff", "$dlatch")
_DRIVEN_PINS = ("Y", "Q", "CO", "X")


@dataclass(eq=False)
class Part:
    """A cell."""

    name: str
    kind: str
    pins: dict[str, list[Bit]]
    parameters: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: set[tuple[str, int]] = field(default_factory=set)
    """Each bit that it drives, as a pin and an index."""

    @property
    def is_macro(self) -> bool:
        return not self.kind.startswith("$") or self.kind.startswith("$paramod")

    @property
    def is_state(self) -> bool:
        return not self.is_macro and "Q" in self.pins

    @property
    def is_register(self) -> bool:
        return self.is_state and "CLK" in self.pins

    @property
    def memory(self) -> str | None:
        """The memory whose port or initial value it is."""
        name = None if self.is_macro else self.parameters.get("MEMID")
        return name and name.removeprefix("\\")

    @property
    def is_logic(self) -> bool:
        return not (self.is_macro or self.is_state or self.memory)

    @property
    def rising(self) -> bool:
        return bool(int(self.parameters["CLK_POLARITY"], 2))

    def as_json(self) -> dict[str, Any]:
        named = {"type": self.kind, "parameters": self.parameters, "attributes": self.attributes}
        return named | {"connections": self.pins}

    def inputs(self, pins: Iterable[str] | None = None) -> list[Bit]:
        named = self.pins if pins is None else filter(self.pins.__contains__, pins)
        places = ((pin, i) for pin in named for i in range(len(self.pins[pin])))
        return [self.pins[pin][i] for pin, i in places if (pin, i) not in self.outputs]


Node = Bit | Part


def flatten(whole: readers.Read, cache: Cache) -> "Flat":
    def compute() -> str:
        return run_on_design(whole, "script flatten.ys; write_json out.json")["out.json"].decode()

    module = json.loads(cache.get("flat", whole.rtlil, str, compute))["modules"][whole.top]
    module["ports"] = {port.name: module["ports"][port.name] for port in whole.ports}
    for port in whole.ports:
        module["ports"][port.name]["signed"] = module["netnames"][port.name]["signed"] = int(
            port.signed
        )
    return Flat(whole, module)


def run_on_design(whole: readers.Read, steps: str) -> Mapping[str, bytes]:
    """The files that Yosys writes."""
    files = {**scripts_beside(Path(readers.__file__)), "design.il": whole.rtlil}
    run = run_yosys(f"read_rtlil design.il; {steps}", files, readers.CPU_LIMIT_S)
    return check_run(run, whole.text, whole.top).written


class Flat:
    def __init__(self, whole: readers.Read, module: dict[str, Any]) -> None:
        self.whole, self._module = whole, module
        self.wires: dict[str, Any] = module["netnames"]
        self.memories: dict[str, Any] = module.setdefault("memories", {})
        self.ports: dict[str, Any] = module["ports"]
        cells = sorted(self._module["cells"].items(), key=lambda item: _made_at(item[0]))
        self.parts = [_part(name, cell) for name, cell in cells]
        """In the order of the source, which an edit elsewhere does not change."""
        used = (bit for wire in self.wires.values() for bit in wire["bits"])
        self._fresh = itertools.count(1 + max((b for b in used if isinstance(b, int)), default=1))
        self._find_macro_outputs()
        self.index()

    def index(self) -> None:
        """To be called after every edit of a cell."""
        self.drivers = defaultdict[Bit, list[tuple[Part, str, int]]](list)
        self.memory_ports = defaultdict[str, list[Part]](list)
        for part in self.parts:
            for pin, index in sorted(part.outputs):
                # Blocks that share a loop variable drive it with a constant too.
                if isinstance(part.pins[pin][index], str):
                    [part.pins[pin][index]] = self.fresh(1)
                self.drivers[part.pins[pin][index]].append((part, pin, index))
            if part.memory:
                self.memory_ports[part.memory].append(part)

    def parts_behind(self, node: Node) -> list[Part]:
        """A cell itself, or those that drive a bit."""
        if isinstance(node, Part):
            return [node]
        return [part for part, _, _ in self.drivers.get(node, ())]

    def port_bits(self, *directions: Direction) -> dict[Bit, str]:
        """Each with its port's name."""
        ports = ((n, port) for n, port in self.ports.items() if port["direction"] in directions)
        return {bit: name for name, port in ports for bit in port["bits"]}

    def fresh(self, count: int) -> list[Bit]:
        return list(itertools.islice(self._fresh, count))

    def add_port(self, wanted: str, direction: Direction, bits: Sequence[Bit]) -> str:
        name = f"cut_{flattened(wanted)}"
        while name in self.wires:
            name += "_"
        self.ports[name] = {"direction": direction, "bits": list(bits)}
        self.wires[name] = {"hide_name": 0, "bits": list(bits), "attributes": {}}
        return name

    def add_logic(self, kind: str, a: Sequence[Bit], b: Sequence[Bit], y: Sequence[Bit]) -> None:
        pins = {pin: list(bits) for pin, bits in zip("ABY", (a, b, y), strict=True) if bits}
        widths = {f"{pin}_WIDTH": len(bits) for pin, bits in pins.items()}
        signs = {f"{pin}_SIGNED": 0 for pin in pins if pin != "Y"}
        outputs = {("Y", index) for index in range(len(y))}
        self.parts.append(Part(f"$cut${y[0]}", kind, pins, widths | signs, {}, outputs))

    def operands(self, node: Node) -> Iterator[Node]:
        """What can change a bit, now or later. A cell stands for all of its inputs."""
        if isinstance(node, Part):
            yield from node.inputs()
            if node.memory and node.outputs:
                yield from (port for port in self.memory_ports[node.memory] if not port.outputs)
            return
        for part, pin, index in self.drivers.get(node, ()):
            width = len(part.pins[pin])
            words = [bits for name, bits in part.pins.items() if name in ("A", "B", "D")]
            if part.kind in _BITWISE and all(len(bits) == width for bits in words):
                yield from (bits[index] for bits in words)
                yield from part.inputs(("S", *CONTROL_PINS))
            else:
                yield part

    def is_computed(self, node: Node) -> bool:
        """Whether it follows its operands within the cycle."""
        parts = self.parts_behind(node)
        return bool(parts) and all(part.is_logic for part in parts)

    def leaves(self, bits: Iterable[Bit]) -> list[Bit]:
        """The ports, and the outputs of registers, memories and macros, behind these bits."""
        nodes = cone(list[Node](bits), lambda n: self.operands(n) if self.is_computed(n) else ())
        return [node for node in nodes if isinstance(node, int) and not self.is_computed(node)]

    def live(self) -> set[Node]:
        """What an output or a macro depends on, with the cells that drive those bits."""
        roots: list[Node] = [*self.port_bits("output", "inout")]
        nodes = set(cone(roots + [part for part in self.parts if part.is_macro], self.operands))
        return nodes | {part for node in nodes for part in self.parts_behind(node)}

    def names(self) -> dict[Bit, tuple[str, int]]:
        """Each named bit's wire and place in it: a register's own, else the shortest name."""
        wires = [(name, wire) for name, wire in self.wires.items() if not wire["hide_name"]]
        wires.sort(key=lambda w: ("register" in w[1]["attributes"], -len(w[0]), w[0]))
        return {bit: (name, i) for name, wire in wires for i, bit in enumerate(wire["bits"])}

    def describe(self, name: str) -> str:
        return describe_name(self.whole.text, name)

    def as_json(self) -> str:
        """Yosys will number what it makes from 1 again, so no name of its own making is kept."""
        cells = {
            f"$cell${index}" if part.name.startswith("$") else part.name: part.as_json()
            for index, part in enumerate(self.parts)
        }
        wires = {
            f"$wire{index}" if wire["hide_name"] else name: wire
            for index, (name, wire) in enumerate(self.wires.items())
        }
        module = self._module | {"ports": self.ports, "cells": cells, "netnames": wires}
        return json.dumps({"modules": {self.whole.top: module}})

    def _find_macro_outputs(self) -> None:
        """A macro's ports may be guessed, as inputs, so it drives whatever nothing else does."""
        driven = {"0", "1", "x", "z", *self.port_bits("input", "inout")}
        driven.update(p.pins[pin][i] for p in self.parts if not p.is_macro for pin, i in p.outputs)
        for part in filter(lambda part: part.is_macro, self.parts):
            places = (
                (pin, i, bit) for pin, bits in part.pins.items() for i, bit in enumerate(bits)
            )
            declared = self._module["cells"][part.name].get("port_directions", {})
            read = {
                p for p, way in declared.items() if way == "input" and "output" in declared.values()
            }
            part.outputs = {
                (pin, i) for pin, i, bit in places if bit not in driven and pin not in read
            }


def _part(name: str, cell: dict[str, Any]) -> Part:
    part = Part(name, cell["type"], cell["connections"], cell["parameters"], cell["attributes"])
    driven = ("DATA",) if part.kind.startswith("$memrd") else _DRIVEN_PINS
    part.outputs = {(pin, i) for pin in driven for i in range(len(part.pins.get(pin, ())))}
    return part


def _made_at(name: str) -> tuple[int, str]:
    """Yosys ends the name of each cell that it makes with a running number."""
    number = re.search(r"\$(\d+)$", name)
    return int(number[1]) if number else 0, name
