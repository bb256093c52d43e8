"""Retiming as scheduling: gives each gate a stage, for the shortest period and few registers.

An edge that had `registers` ends up with `registers + stage[head] - stage[tail]`.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

Ints = NDArray[np.int64]

_STAGE = 24
"""A label is a stage shifted left by this, plus the picoseconds into it: later is simply more."""
_WITHIN = (1 << _STAGE) - 1
_REGISTER_COST = 4
_ROUNDS = 12
_UNCUT = 1 << 24


@dataclass(frozen=True)
class Graph:
    tail: Ints
    head: Ints
    registers: Ints
    kept: Ints
    """1 where the edge must keep its register."""
    delay_ps: Ints
    """Of each edge, from its tail's output to its head's."""
    launch_ps: Ints
    """Of each node: its arrival when it comes first in its stage."""
    lowest: Ints
    highest: Ints


def earliest(graph: Graph, period_ps: int) -> Ints | None:
    """The earliest stages in which nothing arrives after `period_ps`, or None if none will do."""
    if graph.launch_ps.max() > period_ps:
        return None
    labels = (graph.lowest << _STAGE) + graph.launch_ps
    limit = (graph.highest << _STAGE) + _WITHIN
    moved = np.ones(len(labels), dtype=bool)
    while (edges := np.flatnonzero(moved[graph.tail])).size:
        source, head, kept = labels[graph.tail[edges]], graph.head[edges], graph.kept[edges]
        arrival = ((source & _WITHIN) + graph.delay_ps[edges]) * (1 - kept)
        late = arrival > period_ps
        stage = (source >> _STAGE) - graph.registers[edges] + kept + late
        before = labels.copy()
        np.maximum.at(
            labels, head, (stage << _STAGE) + np.maximum(arrival * ~late, graph.launch_ps[head])
        )
        if (labels > limit).any():
            return None
        moved = labels > before
    return labels >> _STAGE


def latest(graph: Graph, period_ps: int) -> Ints:
    """The same search against the flow of data, for a period that is known to be met."""
    mirrored = replace(
        graph,
        tail=graph.head,
        head=graph.tail,
        delay_ps=graph.delay_ps + graph.launch_ps[graph.tail] - graph.launch_ps[graph.head],
        lowest=-graph.highest,
        highest=-graph.lowest,
    )
    return -_known(earliest(mirrored, period_ps))


def shortest_period_ps(graph: Graph) -> int:
    low = int(graph.launch_ps.max()) - 1
    high = low + 1
    while earliest(graph, high) is None:
        low, high = high, 2 * high
    while high - low > max(1, high // 200):
        middle = (low + high) // 2
        low, high = (middle, high) if earliest(graph, middle) is None else (low, middle)
    return high


def fewest_registers(graph: Graph, period_ps: int, home: dict[int, int]) -> Ints:
    """Stages that meet the period with few registers. Ties leave the nodes in `home` there.

    Each round is a minimum cut. It knows only the slow paths that earlier rounds ran into, and
    whatever is still slow after the last round moves to a later stage.
    """
    size = len(graph.lowest)
    first, last = _known(earliest(graph, period_ps)), latest(graph, period_ps)
    # A node's readers share one chain of registers, so a second variable marks where it ends.
    fanout = np.bincount(graph.tail, minlength=size)
    shared = fanout[graph.tail] > 1
    end_first, end_last = first.copy(), first.copy()
    for end, stages in ((end_first, first), (end_last, last)):
        np.maximum.at(end, graph.tail[shared], (stages[graph.head] + graph.registers)[shared])
    cost = np.concatenate([-np.minimum(fanout, 1), fanout > 1])
    np.add.at(cost, graph.head[~shared], 1)
    levels = _Levels(np.concatenate([first, end_first]), np.concatenate([last, end_last]))
    weights = _REGISTER_COST * cost[levels.variable]
    for node, stage in home.items():
        own = slice(levels.start[node], levels.start[node + 1])
        weights[own] += np.where(levels.level[own] > stage, 1, -1)
    levels.require(graph.tail, graph.head, graph.kept - graph.registers)
    levels.require(graph.head[shared], graph.tail[shared] + size, graph.registers[shared])
    for _ in range(_ROUNDS):
        stages = levels.cheapest(weights)[:size]
        starts, ends = _slow_paths(graph, stages, period_ps)
        if not starts.size:
            break
        levels.require(starts, ends, stages[ends] - stages[starts] + 1)
    return _known(earliest(replace(graph, lowest=stages), period_ps))


def _known(stages: Ints | None) -> Ints:
    if stages is None:
        raise AssertionError("a period that was met before is not met now")
    return stages


def _slow_paths(graph: Graph, stages: Ints, period_ps: int) -> tuple[Ints, Ints]:
    """The two ends of paths that have no register and need one."""
    size = len(stages)
    direct = graph.registers + stages[graph.head] - stages[graph.tail] == 0
    tail, head, delay = graph.tail[direct], graph.head[direct], graph.delay_ps[direct] * size
    # Each label is an arrival with the node that its path starts at.
    restart = graph.launch_ps * size + np.arange(size)
    labels = restart
    while True:
        arriving = labels[tail] + delay
        slow = arriving // size > period_ps
        updated = restart.copy()
        np.maximum.at(updated, head, arriving)
        updated[head[slow]] = restart[head[slow]]
        if (updated == labels).all():
            return arriving[slow] % size, head[slow]
        labels = updated


class _Levels:
    """Bounded integers as yes-or-no levels, so that constraints between them are implications."""

    def __init__(self, low: Ints, high: Ints) -> None:
        self.low, self.high = low, high
        self.start = np.concatenate([[0], np.cumsum(high - low)])
        self.variable, self.level = self._spread(low, high)
        """Level i is set when `variable[i]` is at least `level[i]`."""
        above = np.flatnonzero(self.level > low[self.variable] + 1)
        self._implications = [(above, above - 1)]

    def require(self, a: Ints, b: Ints, gap: Ints) -> None:
        """`b >= a + gap`, which must hold with all at their lowest and all at their highest."""
        which, level = self._spread(np.maximum(self.low[a], self.low[b] - gap), self.high[a])
        implied = self._index(b[which], level + gap[which])
        self._implications.append((self._index(a[which], level), implied))

    def cheapest(self, weights: Ints) -> Ints:
        """The values whose set levels weigh the least: a closure, found by a minimum cut."""
        source, sink = len(weights), len(weights) + 1
        gains, costs = np.flatnonzero(weights < 0), np.flatnonzero(weights > 0)
        pairs = np.unique(np.concatenate([a * sink + b for a, b in self._implications]))
        tails = np.concatenate([pairs // sink, np.full(len(gains), source), costs])
        heads = np.concatenate([pairs % sink, gains, np.full(len(costs), sink)])
        capacity = np.concatenate([np.full(len(pairs), _UNCUT), -weights[gains], weights[costs]])
        edges = (tails.astype(np.int32), heads.astype(np.int32))
        network = csr_array((capacity.astype(np.int32), edges), shape=(sink + 1,) * 2)
        residual = csr_array(network - maximum_flow(network, source, sink).flow)
        residual.eliminate_zeros()
        chosen = breadth_first_order(residual, source, return_predecessors=False)[1:]
        return self.low + np.bincount(self.variable[chosen], minlength=len(self.low))

    def _index(self, variable: Ints, level: Ints) -> Ints:
        index: Ints = self.start[variable] + level - self.low[variable] - 1
        return index

    @staticmethod
    def _spread(low: Ints, high: Ints) -> tuple[Ints, Ints]:
        """Every position with every value above its `low`, up to its `high`."""
        counts = np.maximum(high - low, 0)
        which = np.repeat(np.arange(len(low)), counts)
        return which, np.arange(len(which)) - (np.cumsum(counts) - counts - low - 1)[which]
