"""The retiming solver, against trying every assignment of stages."""

import itertools
import random

import numpy as np
import pytest

from evoharness.eda_flow.rewrites.passes import schedule

NODES, LAUNCH_PS = 7, 10


def random_graph(rng):
    """From an input two stages early to an output. An edge that goes back holds registers."""
    edges = [(rng.randrange(head), head, 0) for head in range(1, NODES) for _ in range(2)]
    edges += [(tail, tail + 1, rng.randint(0, 1)) for tail in range(NODES - 1)]
    edges += [(rng.randint(3, 5), rng.randint(1, 3), 2) for _ in range(rng.randint(0, 1))]
    tail, head, registers = np.array(edges).T
    delay_ps = np.array([rng.randint(1, 9) for _ in edges])
    launch_ps = np.full(NODES, LAUNCH_PS)
    np.maximum.at(launch_ps, head, LAUNCH_PS + delay_ps)
    kept = registers * np.array([rng.random() < 0.3 for _ in edges]) > 0
    lowest, highest = np.array([-2] * (NODES - 1) + [0]), np.array([-2] + [0] * (NODES - 1))
    return schedule.Graph(
        tail, head, registers, kept.astype(int), delay_ps, launch_ps, lowest, highest
    )


def measure(graph, stages):
    """The latest arrival and the count of registers, or None if an edge has too few."""
    registers = graph.registers + stages[graph.head] - stages[graph.tail]
    if (registers < graph.kept).any():
        return None
    arrival, direct = graph.launch_ps.copy(), registers == 0
    for _ in range(NODES):
        np.maximum.at(arrival, graph.head[direct], (arrival[graph.tail] + graph.delay_ps)[direct])
    return arrival.max(), sum(registers[graph.tail == n].max(initial=0) for n in range(NODES))


@pytest.mark.parametrize("seed", range(25))
def test_the_period_is_the_shortest_and_then_the_registers_the_fewest(seed):
    graph = random_graph(random.Random(seed))
    every = itertools.product(*map(range, graph.lowest, graph.highest + 1))
    best = min(filter(None, (measure(graph, np.array(stages)) for stages in every)))
    period_ps = schedule.shortest_period_ps(graph)
    assert period_ps == best[0]
    assert measure(graph, schedule.fewest_registers(graph, period_ps, {})) == best
