"""Picks the gates that a move works on, by their slacks, and puts new gates in their place."""

import random
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.logic.walks import cone
from evoharness.eda_flow.rewrites.cells.estimate import Estimate
from evoharness.eda_flow.rewrites.cells.mapper import Window
from evoharness.eda_flow.rewrites.circuit import OUTPUTS, Circuit


def gates_of(circuit: Circuit) -> set[int]:
    return {node for node, args in enumerate(circuit.operands) if args}


def slow_nodes(timed: Estimate, share: float) -> set[int]:
    """Those whose slack is under that share of the period. Inputs and registers are among them."""
    return set(np.flatnonzero(timed.slack_ns <= share * timed.period_ns).tolist()) - {0}


def slow_gates(
    circuit: Circuit, timed: Estimate, share: float, most: int, rng: random.Random
) -> set[int]:
    """If there are too many, those before some of the slow ends."""
    slow = {node for node in slow_nodes(timed, share) if circuit.operands[node]}
    if len(slow) <= most:
        return slow
    ends = sorted(slow & {s >> 1 for s in end_signals(circuit)})
    ends.sort(key=lambda node: timed.slack_ns[node] + rng.random() * share * timed.period_ns / 2)
    taken: set[int] = set()
    for end in ends:
        cone([end], lambda node: [a >> 1 for a in circuit.operands[node] if a >> 1 in slow], taken)
        if len(taken) >= most:
            break
    return taken


def widened(circuit: Circuit, nodes: set[int], levels: int) -> set[int]:
    """With so many levels of the gates that they read."""
    nodes, last = set(nodes), nodes
    for _ in range(levels):
        last = {
            a >> 1 for n in last for a in circuit.operands[n] if circuit.operands[a >> 1]
        } - nodes
        nodes |= last
    return nodes


def end_signals(circuit: Circuit) -> Iterable[int]:
    return (*circuit.output_signals(), *(register.d for register in circuit.registers.values()))


def window_of(
    circuit: Circuit,
    nodes: Collection[int],
    timed: Estimate | None = None,
    sooner: float | None = None,
) -> Window:
    """Its roots are wanted `sooner` by that share of the period, or else as soon as can be."""
    outside = (args for node, args in enumerate(circuit.operands) if node not in nodes)
    read = {*end_signals(circuit), *(arg for args in outside for arg in args)}
    if timed is None:
        return Window(nodes, sorted(signal for signal in read if signal >> 1 in nodes))
    roots = sorted(signal for signal in read if signal >> 1 in nodes)
    literals, readers, slacks_ns, arrivals_ns = timed.reads
    is_inside = np.isin(readers, list(nodes))
    slack_ns = np.full(len(timed.arrival_ns), timed.period_ns)
    np.minimum.at(slack_ns, literals[~is_inside], slacks_ns[~is_inside])
    # An input counts as arriving when it reaches the most urgent of its pins, behind any buffers.
    arrival_ns = timed.arrival_ns[::2].copy()
    plain = np.flatnonzero(is_inside & (literals & 1 == 0) & ~np.isin(literals >> 1, list(nodes)))
    by_urgency = plain[np.argsort(-slacks_ns[plain], kind="stable")]
    arrival_ns[literals[by_urgency] >> 1] = arrivals_ns[by_urgency]
    window = Window(nodes, roots, dict(enumerate(arrival_ns.tolist())))
    if sooner is None:
        return window
    spare_ns = (slack_ns[roots] - sooner * timed.period_ns).tolist()
    return replace(window, spare_ns=dict(zip(roots, spare_ns, strict=True)))


def redirected(circuit: Circuit, made: Mapping[int, int], readers: Iterable[int]) -> Circuit:
    """Those readers take the new literals in place of the old."""
    circuit = circuit.fork()
    for reader in readers:
        if reader == OUTPUTS or not made.keys().isdisjoint(circuit.fanins(reader)):
            circuit.reconnect(reader, made)
    return circuit.rebuilt()
