"""The logic of one module that computes some of its signals, cut at the signals that are early."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from evoharness.eda_flow.frontend.cuts.flat import Flat, Node, Part
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.frontend.verilog import escaped, flattened
from evoharness.eda_flow.logic.walks import cone, post_order
from evoharness.eda_flow.rewrites.regions.sinks import Sink
from evoharness.eda_flow.rewrites.regions.slowness import own_delay_ps, stored_by
from evoharness.eda_flow.rewrites.source.parsed import Kind, Parsed, Scope


@dataclass(frozen=True)
class Cone:
    nodes: list[Node]
    """The logic, each node after its operands."""
    inputs: list[str]
    delay_ps: float


@dataclass(eq=False)
class Region:
    """It serves every instance of its module that has the same parameter values."""

    parsed: Parsed
    scope: Scope
    flat: Flat
    """Of the module."""
    condition: list[str]
    """Lines of Verilog that are true of just those instances."""
    sinks: dict[str, Sink] = field(default_factory=dict)
    slow: set[str] = field(default_factory=set)
    """The signals whose logic it takes in, where it can."""
    _operands: dict[Node, list[Node]] = field(default_factory=dict)

    @cached_property
    def visible(self) -> dict[str, str]:
        """The signals that can be connected to a port, each with how the scope names it."""
        skip, wires = len(self.scope.module.path), self.flat.wires
        found, shadowed = dict[str, str](), set[str]()
        for scope in self.scope.outwards():
            signals = {n[skip:]: s for n, s in scope.signals().items() if s.name not in shadowed}
            shadowed.update(signal.name for signal in signals.values())
            found |= {n: escaped(s.name) for n, s in signals.items() if s.type.isIntegral}
            # The words of an array and the signals of an interface are named as they are written.
            wholes = [n for n, signal in signals.items() if signal.type.isUnpackedArray]
            wholes += [scope.path[skip:] + m.name for m in scope.symbol if _is_interface(m)]
            if wholes:
                part = re.compile(rf"(?:{'|'.join(map(re.escape, wholes))})(\[\d+\]|\.\w+)+")
                found |= {n: n[len(scope.path) - skip :] for n in wires if part.fullmatch(n)}
        return {name: text for name, text in found.items() if name in wires}

    def computed(self, sink: Sink) -> list[Bit]:
        """The bits that stand for a sink: for a register, its next value."""
        bits = self.flat.wires[sink.name]["bits"]
        return [stored_by(self.flat, bit) for bit in bits] if sink.is_register else bits

    def can_add(self, sinks: Sequence[Sink]) -> bool:
        """A register's sink hides no signal, and so leaves the cones of the others as they are."""
        both = [*self.sinks.values(), *sinks]
        changed = sinks if all(sink.is_register for sink in sinks) else both
        return self.cone(changed, beside=both) is not None

    def cone(self, sinks: Iterable[Sink], beside: Iterable[Sink] = ()) -> Cone | None:
        """None if they depend on something that has no name here, such as a word of a memory."""
        flat, sinks = self.flat, list(sinks)
        hidden = {name for sink in (*sinks, *beside) for name in self._set_with(sink)}
        names = {
            bit: name
            for name in reversed(self.visible)
            if name not in hidden
            for bit in flat.wires[name]["bits"]
            if isinstance(bit, int)
        }

        def operands(node: Node) -> list[Node]:
            is_early = not isinstance(node, Part) and node in names and names[node] not in self.slow
            if node not in self._operands:
                self._operands[node] = [*flat.operands(node)] if flat.is_computed(node) else []
            return [] if is_early else self._operands[node]

        roots = [bit for sink in sinks for bit in self.computed(sink)]
        delays: dict[Node, float] = {}
        leaves: set[Node] = set()
        for node in post_order(list[Node](roots), operands):
            behind = operands(node)
            if behind and all(operand in delays for operand in behind):
                delays[node] = own_delay_ps(flat, node) + max(map(delays.__getitem__, behind))
            elif not isinstance(node, Part) and (node in names or self._is_free(node)):
                delays[node] = 0
                leaves.add(node)
        if not all(root in delays for root in roots):
            return None
        reached = set(cone(list[Node](roots), lambda n: () if n in leaves else operands(n)))
        inputs = {names[bit] for bit in names.keys() & leaves & reached}
        nodes = [node for node in delays if node in reached and node not in leaves]
        return Cone(
            nodes,
            [name for name in self.visible if name in inputs],
            max(map(delays.__getitem__, roots)),
        )

    @cached_property
    def connections(self) -> tuple[dict[str, str], dict[str, Sink]]:
        """What each input port is connected to, and each output's sink."""
        _, inputs, outputs = self._ports_of_module
        return {port: self.visible[signal] for port, signal in inputs.items()}, outputs

    @property
    def ports(self) -> tuple[dict[str, str], dict[str, Sink]]:
        """The same, with the netlist's name for each input's signal."""
        return self._ports_of_module[1:]

    @cached_property
    def _ports_of_module(self) -> tuple[Cone, dict[str, str], dict[str, Sink]]:
        found, taken = self.cone(self.sinks.values()), set[str]()
        assert found
        inputs = {port_name(self.visible[n], taken): n for n in found.inputs}
        outputs = {
            port_name(sink.signal.name + "_next" * sink.is_register, taken): sink
            for sink in self.sinks.values()
        }
        return found, inputs, outputs

    def netlist(self, number: Callable[[object], int]) -> tuple[dict[str, object], list[object]]:
        """Its ports and cells as in Yosys's JSON. `number` gives a net for whatever it is given."""
        flat, (found, inputs, outputs) = self.flat, self._ports_of_module
        inside = set(found.nodes)
        given = {
            bit: number((port, index))
            for port, signal in inputs.items()
            for index, bit in enumerate(flat.wires[signal]["bits"])
        }

        def read(bit: Bit) -> Bit:
            if isinstance(bit, str):
                return bit
            return number(bit) if bit in inside else given.get(bit, "x")

        def copied(part: Part) -> Part:
            pins = {
                pin: [
                    number(b) if (pin, i) in part.outputs else read(b) for i, b in enumerate(bits)
                ]
                for pin, bits in part.pins.items()
            }
            marks = {"parallel_case": 1} if "parallel_case" in part.attributes else {}
            return replace(part, pins=pins, attributes=marks)

        ports: dict[str, object] = {}
        for port, signal in inputs.items():
            width = len(flat.wires[signal]["bits"])
            ports[port] = {"direction": "input", "bits": [number((port, i)) for i in range(width)]}
        for port, sink in outputs.items():
            ports[port] = {"direction": "output", "bits": [*map(read, self.computed(sink))]}
        parts = dict.fromkeys(part for node in found.nodes for part in flat.parts_behind(node))
        return ports, [copied(part).as_json() for part in parts]

    def _set_with(self, sink: Sink) -> Iterator[str]:
        """A block that read the generated module and also fed it would look like a loop."""
        if sink.is_register:
            return
        yield sink.name
        for name in self.visible if sink.block else ():
            others = self.parsed.assignments(self.scope.module.path + name)
            if any(other.owner is sink.assignments[0].owner for other in others):
                yield name

    def _is_free(self, bit: Bit) -> bool:
        """A constant but Z, or a net that nothing drives."""
        if isinstance(bit, str):
            return bit != "z"
        return bit not in self.flat.drivers and bit not in self._ports

    @cached_property
    def _ports(self) -> dict[Bit, str]:
        return self.flat.port_bits("input", "inout")


def _is_interface(member: object) -> bool:
    kind = getattr(member, "kind", None)
    return kind == Kind.InterfacePort or (
        kind == Kind.Instance and getattr(member, "isInterface", False)
    )


def port_name(wanted: str, taken: set[str]) -> str:
    name = flattened(wanted)
    name = name if name[:1].isalpha() else f"s{name}"
    while name in taken:
        name += "_"
    taken.add(name)
    return name
