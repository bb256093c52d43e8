"""What a candidate must show: the baseline's outputs, with its inputs and its reset delayed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.verilog import escape_later_keywords
from evoharness.eda_flow.gate.interface import check_contract
from evoharness.eda_flow.gate.lowering import machine_of
from evoharness.eda_flow.gate.simulation.power_up import PowerUp
from evoharness.eda_flow.gate.simulation.stimulus import HELD, PULSED, random_stimulus
from evoharness.eda_flow.gate.simulation.user_stimulus import read_user_stimulus
from evoharness.eda_flow.gate.structure import Machine, data_ports
from evoharness.eda_flow.logic.simulator import Program, Simulation, Words, three_valued
from evoharness.eda_flow.refusal import Refusal
from evoharness.errors import UsageError


@dataclass(frozen=True)
class Baseline:
    simulator_text: str
    ports: list[Port]
    parameters: dict[str, str]
    machine: Machine
    user_rows: list[str]


class Reference:
    def __init__(self, design: Design, cache: Cache) -> None:
        self.design = design
        self.cache = cache
        try:
            self.baseline = cache.get(
                "gate.baseline", design.contract, Baseline, lambda: _read_baseline(design, cache)
            )
        except Refusal as refusal:
            raise UsageError(f"Cannot use the baseline of {design.name}. {refusal}") from refusal
        self.program = Program(self.baseline.machine.circuit, cache)
        self.inputs = data_ports(design, self.baseline.ports)
        self.outputs = [port for port in self.baseline.ports if port.direction == "output"]
        self.widths = [port.width for port in self.inputs]

    def stimulus(self, rng: np.random.Generator) -> Words:
        return random_stimulus(rng, self.design, self.widths, self.baseline.user_rows)

    def delays(self, latency: Latency) -> list[int]:
        """Of each input of a stimulus."""
        data = [latency[self.design.group_of(p.name)] for p in self.inputs for _ in p.bits]
        return data + [latency[self.design.main_group]] * 2

    def delayed(self, stimulus: Words, latency: Latency) -> Words:
        """The baseline's inputs, in three values. They are X until the first ones arrive."""
        delays = np.array(self.delays(latency))
        rails = np.zeros((*stimulus.shape[:2], 2, 2), dtype=np.uint64)
        for delay in set(delays.tolist()):
            arrived = stimulus[: len(stimulus) - delay, delays == delay]
            rails[delay:, delays == delay] = three_valued(arrived)
        # A candidate may or may not obey a reset that is still on its way to the baseline.
        rails[:, HELD, 1] &= ~within(stimulus[:, HELD] | stimulus[:, PULSED], delays[HELD])
        return rails

    def expected(self, stimulus: Words, latency: Latency) -> Words:
        """The outputs in three values, with X for whatever is not compared."""
        wanted = Simulation(self.program).run(self.delayed(stimulus, latency))
        if settle := self.design.settle_cycles:
            ignored = within(stimulus[:, HELD], settle + 1) | within(stimulus[:, PULSED], settle)
            wanted &= ~ignored[:, None, None]
        return wanted


def _read_baseline(design: Design, cache: Cache) -> Baseline:
    screened, text = screen(design.baseline, synthesis=True), screen(design.baseline)
    source = elaborate(design, screened, cache)
    check_contract(design, source.ports)
    baseline = Baseline(
        simulator_text=text if source.text == screened else escape_later_keywords(text),
        ports=source.ports,
        parameters=source.parameters,
        machine=machine_of(design, source, cache),
        user_rows=read_user_stimulus(design, source.ports),
    )
    power_up = PowerUp(design, source.ports, baseline.user_rows, baseline.machine, cache)
    power_up.check_initial_values()
    power_up.check_outputs()
    return baseline


def wrong_bits(shown: Words, wanted: Words) -> Words:
    return (shown & wanted[:, :, 1]) | (~shown & wanted[:, :, 0])


def within(events: Words, cycles: int) -> Words:
    """Where there is an event in this cycle or the `cycles - 1` before it."""
    recent = np.zeros_like(events)
    for age in range(min(cycles, len(events))):
        recent[age:] |= events[: len(events) - age]
    return recent
