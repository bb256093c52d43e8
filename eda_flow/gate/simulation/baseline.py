"""Reads the baseline once for each design, and checks that a power-up leaves no hidden X."""

import re
from dataclasses import dataclass

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.gate.interface import check_contract
from evoharness.eda_flow.gate.lowering import machine_of, read_for_both
from evoharness.eda_flow.gate.simulation.stimulus import random_stimulus
from evoharness.eda_flow.gate.simulation.user_stimulus import read_user_stimulus
from evoharness.eda_flow.gate.structure import Machine, data_ports
from evoharness.eda_flow.gate.surroundings import check_promises
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import Words, three_valued
from evoharness.eda_flow.refusal import Refusal
from evoharness.errors import UsageError


@dataclass(frozen=True)
class Baseline:
    simulator_text: str
    ports: list[Port]
    widths: list[int]
    """Of the data inputs."""
    parameters: dict[str, str]
    machine: Machine
    user_rows: list[str]


def read_baseline(design: Design, cache: Cache) -> Baseline:
    def read() -> Baseline:
        source, simulator_text = read_for_both(design, design.baseline, cache)
        ports = source.ports
        check_contract(design, ports)
        widths = [port.width for port in data_ports(design, ports)]
        machine, user_rows = machine_of(design, source, cache), read_user_stimulus(design, ports)
        check_promises(design, source, cache)
        baseline = Baseline(simulator_text, ports, widths, source.parameters, machine, user_rows)
        _check_outputs(baseline, check_power_up(design, baseline, machine, cache))
        return baseline

    try:
        return cache.get("gate.baseline", design.contract, Baseline, read)
    except Refusal as refusal:
        raise UsageError(f"Cannot use the baseline of {design.name}. {refusal}") from refusal


def check_power_up(design: Design, baseline: Baseline, machine: Machine, cache: Cache) -> Words:
    """The outputs of `machine` in random runs from X. A register with an initial value must load.

    An event simulator would start from that value, and so hide the X.
    """
    rng, simulation = np.random.default_rng(0), Simulation(Program(machine.circuit, cache))
    stimulus = random_stimulus(rng, design, baseline.widths, baseline.user_rows)
    outputs = simulation.run(three_valued(stimulus))
    for index in machine.initialised:
        if not simulation.state[index].any():
            name = re.sub(r"\[\d+\]$", "", machine.registers[index])
            raise Refusal(
                "structure",
                f"`{name}` relies on its initial value, which a chip does not have. Reset it.",
            )
    return outputs


def _check_outputs(baseline: Baseline, outputs: Words) -> None:
    """X is never compared, so a baseline that stays X would let wrong candidates pass."""
    circuit = baseline.machine.circuit
    names = [port.name for port in baseline.ports if port.direction == "output" for _ in port.bits]
    known = [bit.any() for bit in outputs.swapaxes(0, 1)]
    for name, is_known, reads in zip(names, known, circuit.supports()[0], strict=True):
        if not is_known and (reads >> circuit.inputs or not any(known)):
            raise Refusal(
                "simulation",
                f"The output `{name}` is always X. Its registers need a reset, or the design "
                "needs a stimulus that loads them.",
            )
