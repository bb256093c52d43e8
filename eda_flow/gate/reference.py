"""What a candidate must show: the baseline's outputs, with its inputs and its reset delayed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.gate.elaborate import Elaborated, elaborate, escape_later_keywords
from evoharness.eda_flow.gate.interface import check_contract, public_parameters, same_value
from evoharness.eda_flow.gate.script import read_script
from evoharness.eda_flow.gate.simulator import Program, Simulation, Words, three_valued
from evoharness.eda_flow.gate.stimulus import HELD, PULSED, random_stimulus
from evoharness.eda_flow.gate.structure import Machine, Port, build_machine, data_ports
from evoharness.eda_flow.gate.unknowns import PowerUp
from evoharness.eda_flow.refusal import Refusal
from evoharness.errors import UsageError


@dataclass(frozen=True)
class Baseline:
    simulator_text: str
    ports: list[Port]
    parameters: dict[str, str]
    overrides: dict[str, int]
    """The design's parameters, or none if they are the baseline's defaults anyway."""
    machine: Machine
    script: list[str]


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
        self.widths = [len(port.nets) for port in self.inputs]

    def stimulus(self, rng: np.random.Generator) -> Words:
        return random_stimulus(rng, self.design, self.widths, self.baseline.script)

    def delays(self, latency: Latency) -> list[int]:
        """Of each input of a stimulus."""
        data = [latency[self.design.group_of(p.name)] for p in self.inputs for _ in p.nets]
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
    source, overrides = _at_parameters(design, screened)
    ports = source.logic.wiring.ports
    check_contract(design, ports)
    baseline = Baseline(
        simulator_text=text if source.text == screened else escape_later_keywords(text),
        ports=ports,
        parameters=public_parameters(design.top, source),
        overrides=overrides,
        machine=build_machine(design, source.logic),
        script=read_script(design, ports),
    )
    power_up = PowerUp(design, ports, baseline.script, baseline.machine, cache)
    power_up.check_initial_values(source.initialised)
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


def _at_parameters(design: Design, text: str) -> tuple[Elaborated, dict[str, int]]:
    """Parameters are set only if they must be, since setting one hides a change to its default."""
    if design.parameters:
        with suppress(Refusal):
            source = elaborate(text, design.top, {})
            if all(
                same_value(source.parameters.get(name, "?"), f"{value:b}")
                for name, value in design.parameters.items()
            ):
                return source, {}
    return elaborate(text, design.top, design.parameters), design.parameters
