"""Finds registers that always hold a constant or each other's value, with ABC's induction."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.logic.formats import read_aiger, write_aiger
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.tools.abc import run_abc

_CPU_LIMIT_S = 10


def merge_equivalent(circuit: Circuit, first: dict[int, int]) -> Circuit:
    """`first` has the value with which a register starts. One with none is taken for an input.

    What is found holds on from any state in which it holds, so its proof needs no invariant.
    """
    known = [node for node in first if not circuit.registers[node].protected]
    free = [*circuit.input_signals(), *(2 * n for n in circuit.registers if n not in known)]
    logic = circuit.freeze(free, {2 * node: circuit.registers[node].d for node in known}, [])
    # ABC's registers start at 0, so those that start at 1 are stored inverted.
    aig, flips = Aig(), [first[node] for node in known]
    inputs, state = aig.variables(len(free) + 1), aig.variables(len(known))
    values = [q ^ flip for q, flip in zip(state, flips, strict=True)]
    loaded = aig.step(replace(logic, equations=[]), [*inputs[1:], *values])[1]
    stored = {q: d ^ flip for q, d, flip in zip(state, loaded, flips, strict=True)}
    files = {"in.aig": write_aiger(aig.freeze(inputs, stored, values))}
    run = run_abc("&read in.aig; &lcorr -C 200; &write out.aig", files, _CPU_LIMIT_S)
    if not known or "out.aig" not in run.written:
        raise NotApplicable("ABC found no such registers")
    piece = _pieces(circuit)
    same, replaced = {(number, 0): 0 for number in piece}, {}
    for node, literal in zip(known, read_aiger(run.written["out.aig"]).outputs, strict=True):
        signal = same.setdefault((piece[node], literal >> 1), 2 * node ^ literal & 1) ^ literal & 1
        other = circuit.registers.get(signal >> 1, own := circuit.registers[node])
        alike = (other.reset is None, other.initial is None) == (
            own.reset is None,
            own.initial is None,
        )
        if signal >> 1 != node and alike and not (own.keep or other.keep):
            replaced[node] = signal
    if not replaced:
        raise NotApplicable("no register repeats another")
    return circuit.rebuilt(replaced=replaced)


def _pieces(circuit: Circuit) -> list[int]:
    """A number for each node, equal for those that are joined. No two regions are."""
    edges = [(n, s >> 1) for n in range(len(circuit)) for s in circuit.fanins(n) if s >> 1]
    graph = coo_array((np.ones(len(edges)), np.reshape(edges, (-1, 2)).T), (len(circuit),) * 2)
    return list(connected_components(graph, directed=False)[1])
