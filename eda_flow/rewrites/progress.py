"""A circuit of gates part of the way through a plan, in a form that the cache can store."""

from dataclasses import dataclass

from evoharness.eda_flow.logic.certificate import Link, Relation
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, Op, Register, Word

_EXCESS_WEIGHT = 4


@dataclass(frozen=True)
class Figures:
    """The rewriter's own estimate of the logic that it has mapped to cells."""

    period_ns: float
    soft_period_ns: float
    """Larger, the more ends are nearly as slow. So curing one of several shows as a gain."""
    area_um2: float

    def cost(self, area_weight: float, cap_um2: int = 0) -> float:
        """One per cent more area must gain `area_weight` per cent of the period.

        Past a cap it must gain far more, so that the tries lead back under it.
        """
        excess = max(1, self.area_um2 / cap_um2) if cap_um2 else 1
        return float(self.soft_period_ns * self.area_um2**area_weight * excess**_EXCESS_WEIGHT)


@dataclass(frozen=True)
class Progress:
    links: list[Link]
    """The certificate so far."""
    figures: Figures | None
    nodes: list[tuple[Op, Word, str]]
    """Each with its operands, and a cell with its truth table."""
    inputs: dict[str, Word]
    outputs: dict[str, Word]
    registers: dict[int, Register]
    names: dict[int, Name]
    relations: list[Relation]
    added_latency: dict[str, int]
    runs_late: bool
    has_initial_values: bool
    released: list[int]

    @staticmethod
    def of(circuit: Circuit, links: list[Link], figures: Figures | None = None) -> "Progress":
        tables = (circuit.tables.get(node, "") for node in range(len(circuit)))
        return Progress(
            links,
            figures,
            list(zip(circuit.ops, circuit.operands, tables, strict=True)),
            circuit.inputs,
            circuit.outputs,
            circuit.registers,
            circuit.names,
            circuit.relations,
            dict(circuit.added_latency),
            circuit.runs_late,
            circuit.has_initial_values,
            list(circuit.released),
        )

    def circuit(self) -> Circuit:
        made = Circuit()
        made.ops, made.operands = [n[0] for n in self.nodes], [n[1] for n in self.nodes]
        made.arrival_ps = [0] * len(self.nodes)
        made.tables = {node: table for node, (_, _, table) in enumerate(self.nodes) if table}
        made.inputs, made.outputs, made.registers = self.inputs, self.outputs, self.registers
        made.names, made.relations, made.released = self.names, self.relations, self.released
        made.added_latency, made.runs_late = self.added_latency, self.runs_late
        made.has_initial_values = self.has_initial_values
        return made.rebuilt()
