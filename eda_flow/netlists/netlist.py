"""A flat netlist of library cells on numbered nets, and its Verilog."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.constraints.paths import End, PathGroups, group_paths
from evoharness.eda_flow.frontend.ports import Direction, Port, bit_names
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.logic.walks import cone
from evoharness.eda_flow.technology.library import Library

_CONSTANTS = {FALSE: "1'b0", TRUE: "1'b1"}
"""These two nets have no driver where the library has no tie cell."""


class Gate(NamedTuple):
    cell: str
    inputs: tuple[int, ...]
    """A net for each of the cell's input pins, in the order of `Cell.inputs`."""
    outputs: tuple[int, ...]
    is_register: bool = False

    @property
    def data_inputs(self) -> tuple[int, ...]:
        """Without a register's clock, which is its last pin."""
        return self.inputs[:-1] if self.is_register else self.inputs


@dataclass(frozen=True)
class Netlist:
    top: str
    ports: tuple[Port, ...]
    """Each bit is a net of its own."""
    clock: int | None
    reset: int | None
    gates: tuple[Gate, ...]
    """Each comes after the gates that it reads; a register comes before all that read it."""
    names: dict[int, str]
    """The source's name for each net that has one."""
    certificate: str = ""
    exception_names: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """What the exceptions call each register, by its output."""

    def area_um2(self, library: Library) -> float:
        return round(sum(library.cells[gate.cell].area_um2 for gate in self.gates), 3)

    def port_nets(self, direction: Direction) -> list[int]:
        return [int(net) for port in self.ports if port.direction == direction for net in port.bits]

    def named_nets(self, direction: Direction) -> dict[str, int]:
        """By each bit of a port."""
        return dict(zip(bit_names(self.ports, direction), self.port_nets(direction), strict=True))

    def path_groups(self, constraints: Constraints) -> PathGroups:
        """A port goes by its net, and a register by its output."""
        inputs, outputs = (
            {net: bit for bit, net in self.named_nets(direction).items() if net != self.clock}
            for direction in ("input", "output")
        )
        registers = {state: self.exception_names.get(state, ()) for state in self.states}
        return group_paths(constraints, inputs, outputs, registers)

    def pins_at(self, end: End) -> list[tuple[int, int]]:
        """The gate and the pin of a register's data, or of each of its controls."""
        index = self.states[end.key]
        pins = range(len(self.gates[index].data_inputs))
        return [(index, pin) for pin in (pins[:1] if end.kind == "data" else pins[1:])]

    def behind(self, nets: Iterable[int]) -> set[int]:
        """These nets, and all that can change them on any later cycle."""
        operands = {output: gate.inputs for gate in self.gates for output in gate.outputs}
        return set(cone(nets, lambda net: operands.get(net, ())))

    def literals(self, aig: Aig, sources: Mapping[int, int], library: Library) -> dict[int, int]:
        """Builds every net's logic in `aig`, from the input ports' and the registers' literals."""
        literals = {FALSE: FALSE, TRUE: TRUE, **sources}
        for gate in self.gates:
            if not (gate.is_register or gate.outputs[0] in sources):
                operands = [literals[net] for net in gate.inputs]
                functions = library.cells[gate.cell].functions
                for net, function in zip(gate.outputs, functions, strict=True):
                    literals[net] = function(aig, *operands)
        return literals

    def register_of(self, state: int) -> tuple[str, bool]:
        """The Verilog name of the register of a literal, and whether it holds the inverse."""
        inverse = state ^ 1 in self.states
        return f"{self.prefix}n{state ^ inverse}", inverse

    @cached_property
    def states(self) -> dict[int, int]:
        """Each register's place among the gates, by its output. That is odd if it is inverted."""
        return {gate.outputs[0]: i for i, gate in enumerate(self.gates) if gate.is_register}

    @cached_property
    def prefix(self) -> str:
        """How the names of nets and gates begin in the Verilog, so that no port has one."""
        prefix = "_"
        while any(port.name.startswith(prefix) for port in self.ports):
            prefix += "_"
        return prefix

    def verilog(self, library: Library) -> str:
        """A module with the source's name and ports."""
        prefix = self.prefix
        nets = {net: f"{prefix}n{net}" for gate in self.gates for net in gate.outputs}
        lines = [f"module {self.top} ({', '.join(_escaped(port.name) for port in self.ports)});"]
        for port in self.ports:
            lines.append(f"{port.direction} {port.declared_range}{_escaped(port.name)};")
            nets.update(zip(map(int, port.bits), port.bit_names(_escaped(port.name)), strict=True))
        lines += [f"wire {name};" for name in nets.values() if name.startswith(prefix)]
        return "\n".join([*lines, *self._instances(nets, prefix, library), "endmodule\n"])

    def numbered_verilog(self, library: Library) -> str:
        """The same cells with no name of the user's: module `top`, nets `n1`, gates `g0`."""
        inputs, outputs = self.port_nets("input"), self.port_nets("output")
        driven = [net for gate in self.gates for net in gate.outputs]
        nets = {net: f"n{net}" for net in inputs + driven}
        lines = [f"module top ({', '.join(nets[net] for net in inputs + outputs)});"]
        lines += [f"input n{net};" for net in inputs] + [f"output n{net};" for net in outputs]
        return "\n".join([*lines, *self._instances(nets, "", library), "endmodule\n"])

    def _instances(self, nets: dict[int, str], prefix: str, library: Library) -> Iterator[str]:
        nets = _CONSTANTS | nets
        for index, gate in enumerate(self.gates):
            cell = library.cells[gate.cell]
            pins = zip(cell.inputs + cell.outputs, gate.inputs + gate.outputs, strict=False)
            connections = ", ".join([f".{pin}({nets[net]})" for pin, net in pins])
            yield f"{gate.cell} {prefix}g{index} ({connections});"


def _escaped(name: str) -> str:
    """Always escaped, since a name may be a keyword; `\\a ` and `a` are the same identifier."""
    return f"\\{name} "
