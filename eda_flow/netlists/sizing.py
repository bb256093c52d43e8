"""Chooses each gate's drive strength by Lagrangian relaxation, all gates at once.

Each round times the netlist and lets one unit of weight flow back along the slowest paths. Each
gate then takes the size that is best for the weighted delay, its drivers' included. The weights are
averaged over the rounds, so a path that was fixed stays fixed.
"""

import numpy as np
from scipy.sparse import csr_array

from evoharness.eda_flow.netlists.graph import Floats, Graph, Ints, chosen

_ROUNDS = 16
_SOFTNESS = (0.2, 0.02)
"""A path this share of the period faster than the worst gets 1/e of its weight: in the first
round, when no path may be overlooked, and in the last."""
_AREA_WORTH = 0.25
"""One per cent more area must gain this many per cent of the period."""


def best_sizes(graph: Graph) -> Ints:
    """A column of the graph's tables for each gate."""
    area_shares = graph.areas_um2 / chosen(graph.areas_um2, graph.first_sizes).sum()
    of_arcs, of_pins = (
        _by_gate(gates, len(area_shares)) for gates in (graph.arc_gate, graph.pin_gate)
    )
    sizes = best = graph.first_sizes
    best_ns, weights = np.inf, np.zeros(len(graph.arc_gate))
    for done, softness in enumerate(np.geomspace(*_SOFTNESS, _ROUNDS)):
        period_ns, flow = _flow(graph, graph.delays_ns(sizes), softness)
        if period_ns < best_ns:
            best, best_ns = sizes, period_ns
        weights += (flow - weights) / (done + 1)
        nets = graph.target >> 1
        own = graph.intrinsic_ns + graph.ns_per_ff * graph.loads_ff(sizes)[nets, None]
        slopes = weights * chosen(graph.ns_per_ff, sizes[graph.arc_gate])
        on_drivers = np.bincount(nets, slopes, graph.nets)[graph.pin_net, None] * graph.pin_ff
        costs = of_arcs @ (weights[:, None] * own) + of_pins @ on_drivers
        sizes = (costs + _AREA_WORTH * period_ns * area_shares).argmin(axis=1)
    return best


def _by_gate(owners: Ints, gates: int) -> csr_array:
    """Adds up the rows of a table for each gate."""
    rows = np.arange(len(owners))
    return csr_array((np.ones(len(owners)), (owners, rows)), shape=(gates, len(owners)))


def _flow(graph: Graph, delays_ns: Floats, softness: float) -> tuple[float, Floats]:
    """The period, and the weight that flows through each arc."""
    arrivals = [graph.arrivals_ns(paths, delays_ns) for paths in graph.paths]
    periods = [paths.periods_ns(ns) for paths, ns in zip(graph.paths, arrivals, strict=True)]
    period_ns = max((float(periods_ns.max()) for periods_ns in periods), default=0.0)
    total, edges = np.zeros(len(delays_ns)), 2 * graph.nets
    if period_ns <= 0:
        return 0.0, total

    softness_ns = softness * period_ns
    urgencies = [np.exp((periods_ns - period_ns) / softness_ns) for periods_ns in periods]
    whole = sum(urgency.sum() for urgency in urgencies)
    for paths, arrivals_ns, urgency in zip(graph.paths, arrivals, urgencies, strict=True):
        at_edges = np.bincount(paths.ends, urgency / whole / paths.cycles, edges)
        slacks_ns = arrivals_ns[graph.target] - arrivals_ns[graph.source] - delays_ns
        flow = np.exp(((paths.blocked_ns - slacks_ns) / softness_ns).clip(-60))
        flow /= np.bincount(graph.target, flow, edges)[graph.target]
        for arcs in reversed(graph.levels):
            flow[arcs] *= at_edges[graph.target[arcs]]
            np.add.at(at_edges, graph.source[arcs], flow[arcs])
        total += flow
    return period_ns, total
