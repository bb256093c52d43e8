"""A flat netlist of Nangate45 cells on numbered nets, and its Verilog."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from evoharness.eda_flow.flows.library import library

B = TypeVar("B")


@dataclass(frozen=True)
class Port(Generic[B]):
    name: str
    is_input: bool
    bounds: tuple[int, int]
    """The left and the right index, as declared."""
    bits: tuple[B, ...]
    """From the right."""

    def bit_names(self, name: str) -> list[str]:
        left, right = self.bounds
        if left == right == 0:
            return [name]
        step = 1 if left >= right else -1
        return [f"{name}[{index}]" for index in range(right, left + step, step)]


class Gate(NamedTuple):
    cell: str
    inputs: tuple[int, ...]
    """A net for each of the cell's input pins, in the library's order."""
    outputs: tuple[int, ...]

    @property
    def is_register(self) -> bool:
        return self.cell.startswith("DFF")

    @property
    def data_inputs(self) -> tuple[int, ...]:
        """Without a register's clock, which is its last pin."""
        return self.inputs[:-1] if self.is_register else self.inputs


@dataclass(frozen=True)
class Netlist:
    top: str
    ports: tuple[Port[int], ...]
    """Each bit is a net of its own."""
    clock: int | None
    reset: int | None
    gates: tuple[Gate, ...]
    """Each comes after the gates that it reads; a register comes before all that read it."""
    names: dict[int, str]
    """The source's name for each net that has one."""

    @property
    def area_um2(self) -> float:
        cells = library().cells
        return round(sum(cells[gate.cell].area_um2 for gate in self.gates), 3)

    def port_nets(self, *, inputs: bool) -> list[int]:
        return [net for port in self.ports if port.is_input == inputs for net in port.bits]

    def behind(self, nets: Iterable[int]) -> set[int]:
        """These nets, and all that can change them on any later cycle."""
        operands = {output: gate.inputs for gate in self.gates for output in gate.outputs}
        found = set(nets)
        waiting = list(found)
        while waiting:
            new = set(operands.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return found

    def simulate(self, sources: Mapping[int, int]) -> dict[int, int]:
        """Every net's value, one bit a pattern, from the input ports' and the registers'."""
        cells, values = library().cells, dict(sources)
        for gate in self.gates:
            if not gate.is_register:
                operands = [values[net] for net in gate.inputs]
                for net, function in zip(gate.outputs, cells[gate.cell].functions, strict=True):
                    values[net] = function(*operands)
        return values

    def verilog(self) -> str:
        """A module with the source's name and ports."""
        prefix = "_"
        while any(port.name.startswith(prefix) for port in self.ports):
            prefix += "_"
        nets = {net: f"{prefix}n{net}" for gate in self.gates for net in gate.outputs}
        lines = [f"module {self.top} ({', '.join(_escaped(port.name) for port in self.ports)});"]
        for port in self.ports:
            bounds = "" if port.bounds == (0, 0) else "[{}:{}] ".format(*port.bounds)
            lines.append(f"{'input' if port.is_input else 'output'} {bounds}{_escaped(port.name)};")
            nets.update(zip(port.bits, port.bit_names(_escaped(port.name)), strict=True))
        lines += [f"wire {name};" for name in nets.values() if name.startswith(prefix)]
        return "\n".join([*lines, *self._instances(nets, prefix), "endmodule\n"])

    def numbered_verilog(self) -> str:
        """The same cells with no name of the user's: module `top`, nets `n1`, gates `g0`."""
        inputs, outputs = self.port_nets(inputs=True), self.port_nets(inputs=False)
        driven = [net for gate in self.gates for net in gate.outputs]
        nets = {net: f"n{net}" for net in inputs + driven}
        lines = [f"module top ({', '.join(nets[net] for net in inputs + outputs)});"]
        lines += [f"input n{net};" for net in inputs] + [f"output n{net};" for net in outputs]
        return "\n".join([*lines, *self._instances(nets, ""), "endmodule\n"])

    def _instances(self, nets: dict[int, str], prefix: str) -> Iterator[str]:
        cells = library().cells
        for index, gate in enumerate(self.gates):
            cell = cells[gate.cell]
            pins = [
                *zip(cell.inputs, gate.inputs, strict=True),
                *zip(cell.outputs, gate.outputs, strict=False),
            ]
            connections = ", ".join([f".{pin}({nets[net]})" for pin, net in pins])
            yield f"{gate.cell} {prefix}g{index} ({connections});"


def _escaped(name: str) -> str:
    """Always escaped, since a name may be a keyword; `\\a ` and `a` are the same identifier."""
    return f"\\{name} "
