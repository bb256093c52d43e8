"""Finds the ports that have no logic between them and their registers."""

from evoharness.eda_flow.frontend.registers import RegisterGraph
from evoharness.eda_flow.logic.aig import FALSE, TRUE


def registered_ports(graph: RegisterGraph) -> dict[str, list[int]]:
    """The inputs that go straight into registers, and the outputs that come straight from one.

    By port, as positions from the least significant bit.
    """
    found: dict[str, list[int]] = {}
    for port in graph.ports:
        for position, net in enumerate(port.bits):
            literal = graph.literals[net]
            is_data = literal in graph.used and literal != graph.reset
            if is_data and _has_no_logic(graph, port.direction, literal):
                found.setdefault(port.name, []).append(position)
    return found


def bits_with_logic(graph: RegisterGraph) -> dict[str, list[int]]:
    return {
        port.name: [
            position
            for position, net in enumerate(port.bits)
            if not _has_no_logic(graph, port.direction, graph.literals[net])
        ]
        for port in graph.ports
    }


def _has_no_logic(graph: RegisterGraph, direction: str, literal: int) -> bool:
    if direction == "output":
        return literal <= TRUE or literal in graph.registers
    loaded = all(_loads(graph, register, literal) for register in graph.readers(literal))
    return loaded and not graph.reaches_output(literal)


def _loads(graph: RegisterGraph, register: int, bit: int) -> bool:
    """Whether the register takes this input as it is, its reset and any enable aside."""
    if graph.sources.get(register) == bit:
        return True
    data = graph.registers[register].data
    if register not in graph.support(data):
        return False

    def given(taken: int, held: int) -> int:
        return graph.substituted(data, {**graph.resets, bit: taken, register: held})

    agrees = all(given(value, value) == value for value in (FALSE, TRUE))
    return agrees and given(TRUE, FALSE) > TRUE and given(FALSE, TRUE) > TRUE
