"""What a candidate must show: the baseline's outputs, with its inputs and its reset delayed."""

import copy
from functools import cached_property
from typing import Self

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.gate.simulation.baseline import read_baseline
from evoharness.eda_flow.gate.simulation.extremes import Extremes, find_extremes
from evoharness.eda_flow.gate.simulation.stimulus import HELD, PULSED, random_stimulus
from evoharness.eda_flow.gate.structure import data_ports
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import Words, three_valued


class Reference:
    def __init__(self, design: Design, latency: Latency, cache: Cache) -> None:
        self.design, self.latency, self.cache = design, latency, cache
        self.baseline = read_baseline(design, cache)
        self.program = Program(self.baseline.machine.circuit, cache)
        self.inputs = data_ports(design, self.baseline.ports)

    def at(self, latency: Latency) -> Self:
        other = copy.copy(self)
        other.latency = latency
        return other

    @cached_property
    def extremes(self) -> Extremes:
        return find_extremes(self.design, self.baseline, self.program)

    @property
    def delays(self) -> list[int]:
        """Of each input of a stimulus."""
        data = [self.latency[self.design.group_of(p.name)] for p in self.inputs for _ in p.bits]
        return data + [self.latency[self.design.main_group]] * 2

    def stimulus(self, rng: np.random.Generator) -> Words:
        return random_stimulus(rng, self.design, self.baseline.widths, self.baseline.user_rows)

    def delayed(self, stimulus: Words) -> Words:
        """The baseline's inputs, in three values. They are X until the first ones arrive."""
        delays = np.array(self.delays)
        rails = np.zeros((*stimulus.shape[:2], 2, 2), dtype=np.uint64)
        for delay in set(delays.tolist()):
            arrived = stimulus[: len(stimulus) - delay, delays == delay]
            rails[delay:, delays == delay] = three_valued(arrived)
        # A candidate may or may not obey a reset that is still on its way to the baseline.
        rails[:, HELD, 1] &= ~within(stimulus[:, HELD] | stimulus[:, PULSED], delays[HELD])
        return rails

    def expected(self, stimulus: Words) -> Words:
        """The outputs in three values, with X for whatever is not compared."""
        wanted = Simulation(self.program).run(self.delayed(stimulus))
        if settle := self.design.settle_cycles:
            ignored = within(stimulus[:, HELD], settle + 1) | within(stimulus[:, PULSED], settle)
            wanted &= ~ignored[:, None, None]
        return wanted


def wrong_bits(shown: Words, wanted: Words) -> Words:
    return (shown & wanted[:, :, 1]) | (~shown & wanted[:, :, 0])


def within(events: Words, cycles: int) -> Words:
    """Where there is an event in this cycle or the `cycles - 1` before it."""
    recent = np.zeros_like(events)
    for age in range(min(cycles, len(events))):
        recent[age:] |= events[: len(events) - age]
    return recent
