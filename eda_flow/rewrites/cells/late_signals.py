"""Moves a late signal to the end of its cone, by computing that for both of its values."""

import random

from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.rewrites.cells.estimate import Estimate
from evoharness.eda_flow.rewrites.cells.windows import redirected, slow_nodes, window_of
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable


def select_late(circuit: Circuit, timed: Estimate, share: float, rng: random.Random) -> Circuit:
    """The new gates are plain ones, and have yet to be mapped."""
    slow = slow_nodes(timed, share)
    paths = _path_counts(circuit, sorted(slow))
    options = sorted(node for node in slow if paths[node] > 0)
    if not options:
        raise NotApplicable("no slow signal has logic after it")
    [late] = rng.choices(options, [paths[node] ** 2 for node in options])
    nodes: set[int] = set()
    for node in sorted(slow):
        if any(arg >> 1 == late or arg >> 1 in nodes for arg in circuit.operands[node]):
            nodes.add(node)
    new, cofactors = circuit.fork(), []
    for value in (TRUE, FALSE):
        values = {late: value}
        for node in sorted(nodes):
            args = [values.get(a >> 1, a & ~1) ^ (a & 1) for a in circuit.operands[node]]
            values[node] = circuit.function(node)(new, *args)
        cofactors.append(values)
    made = {
        root: new.mux(2 * late, *(values[root >> 1] for values in cofactors)) ^ (root & 1)
        for root in window_of(circuit, nodes).roots
    }
    return redirected(new, made, (n for n in range(len(circuit)) if n not in nodes))


def _path_counts(circuit: Circuit, slow: list[int]) -> dict[int, float]:
    """Of slow paths through each node that go on for two gates or more."""
    before, after, gates_after = (
        dict[int, float](),
        dict.fromkeys(slow, 0.0),
        dict.fromkeys(slow, 0),
    )
    for node in slow:
        before[node] = sum(before.get(arg >> 1, 0) for arg in circuit.operands[node]) or 1
    for node in reversed(slow):
        after[node] = after[node] or 1
        for arg in circuit.operands[node]:
            if arg >> 1 in after:
                after[arg >> 1] += after[node]
                gates_after[arg >> 1] = max(gates_after[arg >> 1], gates_after[node] + 1)
    return {node: before[node] * after[node] * (gates_after[node] > 1) for node in slow}
