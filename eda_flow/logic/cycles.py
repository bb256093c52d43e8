"""Finds the feedback loops of a circuit."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evoharness.eda_flow.logic.aig import FrozenAig


def on_cycles(size: int, edges: ArrayLike) -> set[int]:
    """The nodes of a directed graph that can reach themselves through another."""
    tails, heads = np.array(edges, dtype=int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(tails)), (tails, heads)), shape=(size, size))
    _, component = connected_components(graph, connection="strong")
    return set(np.flatnonzero(np.bincount(component)[component] > 1).tolist())


def looping_registers(circuit: FrozenAig) -> set[int]:
    """The indices of those whose value depends on an earlier one of their own.

    Every bit of a sum counts as depending on all of its terms.
    """
    first = 1 + circuit.inputs
    operands = np.array(circuit.gates, dtype=int).reshape(-1) >> 1
    gates = np.column_stack([operands, circuit.first_gate + np.arange(len(operands)) // 2])
    edges: list[tuple[int, int]] = []
    loads = [(literal >> 1, node) for node, literal in enumerate(circuit.next_state, first)]
    size = circuit.first_gate + len(circuit.gates)
    for whole, equation in enumerate(circuit.equations, size):
        edges += [(literal >> 1, whole) for literal, _ in equation.terms]
        edges += [(whole, node) for node in equation.results]
    looping = on_cycles(
        size + len(circuit.equations),
        np.vstack([gates, np.array(edges + loads, dtype=int).reshape(-1, 2)]),
    )
    return {node - first for source, node in loads if node in looping or source == node}


def core_registers(circuit: FrozenAig) -> set[int]:
    """Those on a loop or between two, such as the saved carries of an accumulator."""
    if not (looping := looping_registers(circuit)):
        return looping
    *_, after = circuit.reached_from(sum(1 << index for index in looping) << circuit.inputs)
    between = (after & circuit.loops()[0]) >> circuit.inputs
    return looping | {index for index in range(len(circuit.next_state)) if between >> index & 1}
