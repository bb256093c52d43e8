"""What a candidate must show: the baseline's outputs, with its inputs and its reset delayed."""

import copy
import functools
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.elaborate import Elaborated
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.gate.interface import check_released
from evoharness.eda_flow.gate.lowering import lowered
from evoharness.eda_flow.gate.simulation.baseline import read_baseline
from evoharness.eda_flow.gate.simulation.extremes import Extremes, find_extremes
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles, random_stimulus
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.resets import (
    HELD,
    LONGEST_RESPONSE,
    PULSED,
    Condition,
    Response,
    clearing_times,
    kinds_of,
    settling,
)
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import RUNS, Words, pack, three_valued


class Reference:
    def __init__(self, design: Design, latency: Latency, cache: Cache) -> None:
        self.design, self.latency, self.cache = design, latency, cache
        self.baseline = read_baseline(design, cache)
        circuit = self.baseline.machine.circuit
        self._program = functools.cache(lambda: Program(circuit, cache))
        """Copies share it, and a proof needs none."""
        self.inputs = data_ports(design, self.baseline.ports)

    def at(self, latency: Latency) -> Self:
        other = copy.copy(self)
        other.latency = latency
        return other

    @property
    def program(self) -> Program:
        return self._program()

    @cached_property
    def extremes(self) -> Extremes:
        return find_extremes(self.design, self.baseline, self.program)

    @property
    def delays(self) -> list[int]:
        """Of each input of a stimulus."""
        data = [self.latency[self.design.group_of(p.name)] for p in self.inputs for _ in p.bits]
        return data + [self.latency[self.design.main_group]] * 2

    @cached_property
    def output_names(self) -> list[str]:
        """Of each of the machine's outputs. A bit that can be Z has a second."""
        ports = (port for port in self.baseline.ports if port.direction == "output")
        names = [name for port in ports for name in port.bit_names()]
        return names + [names[bit] for bit in self.baseline.machine.released]

    @cached_property
    def needs_reset(self) -> bool:
        """Whether its initial values leave out a register that the reset clears."""
        circuit = self.baseline.machine.circuit
        return not clearing_times(circuit, self.cache).keys() <= circuit.initial.keys()

    def machine_of(self, source: Elaborated) -> Machine:
        """A candidate's. It may rely on initial values or a pragma only if the baseline does."""
        baseline, strict = self.baseline.machine, not self.baseline.has_parallel_case
        machine = lowered(self.design, source, self.cache, any_synthesis=strict).machine
        check_released(machine.released, baseline.released, self.output_names)
        return machine if baseline.circuit.initial else machine.without_initial_values()

    def of_source(self, machine: Machine) -> Self:
        """For a netlist, which must show what its own source does, with no delay.

        Cells have no initial values, and the flows drive a released bit with 0.
        """
        other = self.at(dict.fromkeys(self.latency, 0))
        values = machine.circuit.outputs[: len(machine.circuit.outputs) - len(machine.released)]
        machine = Machine(replace(machine.circuit, outputs=values, initial={}), machine.registers)
        responses = [Response(None, None, None)] * len(values)
        other.baseline = replace(self.baseline, machine=machine, responses=responses)
        other._program = functools.cache(lambda: Program(machine.circuit, self.cache))
        other.output_names = self.output_names[: len(values)]
        return other

    def stimulus(self, rng: np.random.Generator) -> Words:
        stimulus = random_stimulus(rng, self.design, self.baseline.widths, self.baseline.user_rows)
        if self.baseline.machine.circuit.initial:
            stimulus[: 4 * power_up_cycles(self.design), HELD:] &= pack(np.arange(RUNS) % 8 != 2)
        return stimulus

    def possible(self, stimulus: Words) -> Words:
        """Without any kind of reset that the design does not have."""
        stimulus[:, list({HELD, PULSED}.difference(kinds_of(self.design)))] = 0
        return stimulus

    def delayed(self, rails: Words) -> Words:
        """The baseline's inputs, from the candidate's, in three values: X until they arrive."""
        delays, late = np.array(self.delays), np.zeros_like(rails)
        for delay in set(delays.tolist()):
            late[delay:, delays == delay] = rails[: max(0, len(rails) - delay), delays == delay]
        return late

    def expected(self, stimulus: Words) -> Words:
        """The outputs in three values, with X for whatever is not compared."""
        return Expectation(self).run(stimulus)

    def compared(self, stimulus: Words) -> Words:
        """By cycle and output, the runs in which it must be as in the delayed baseline."""
        compared = np.empty((len(stimulus), len(self.baseline.responses), 2), np.uint64)
        for response, bits in self.by_response().items():
            ignored = response.ignored(self.design, self.delays[HELD])
            compared[:, bits] = ~happens(ignored, stimulus)[:, None]
        return compared

    def by_response(self) -> dict[Response, list[int]]:
        bits = defaultdict(list)
        for bit, response in enumerate(self.baseline.responses):
            bits[response].append(bit)
        return bits


class Expectation:
    """Follows a stimulus from power-up, block by block. The baseline powers up late too."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self.baseline = Simulation(reference.program)
        self._past = np.zeros((0, len(reference.delays), 2), np.uint64)
        self._kept = max(reference.delays) + reference.design.settle_cycles + LONGEST_RESPONSE + 1

    def copy(self) -> "Expectation":
        other = copy.copy(self)
        other.baseline = self.baseline.copy()
        return other

    def run(self, block: Words) -> Words:
        reference, first = self._reference, len(self._past)
        design, latency = reference.design, reference.delays[HELD]
        stimulus = np.concatenate([self._past, block])
        self._past = stimulus[-self._kept :]
        wanted = np.zeros((len(stimulus), len(reference.baseline.responses), 2, 2), np.uint64)
        running = max(first, latency)
        wanted[running:] = self.baseline.run(reference.delayed(three_valued(stimulus))[running:])
        wanted &= reference.compared(stimulus)[:, :, None]
        undisturbed = ~np.bitwise_or.accumulate(
            stimulus[:latency, HELD] | stimulus[:latency, PULSED]
        )
        settles = happens(tuple((event,) for event in settling(design)), stimulus)
        for response, bits in reference.by_response().items():
            if response.initial is not None:
                wanted[:latency, bits, 1 - response.initial] = undisturbed[:, None]
            if response.fixed:
                due = happens(response.due(design, latency), stimulus) & ~settles
                wanted[:, bits, 1 - response.fixed.value] |= due[:, None]
        return wanted[first:]


def wrong_bits(shown: Words, wanted: Words) -> Words:
    return (shown & wanted[:, :, 1]) | (~shown & wanted[:, :, 0])


def happens(condition: Condition, stimulus: Words) -> Words:
    """By cycle, the runs in which it is true."""
    found = np.zeros_like(stimulus[:, HELD])
    for events in condition:
        together = ~np.zeros_like(found)
        for kind, age in events:
            together[:age] = 0
            together[age:] &= stimulus[: max(0, len(stimulus) - age), kind]
        found |= together
    return found
