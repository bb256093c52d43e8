"""Refuses designs whose registers stay X after power-up in a way that comparing would not show."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.gate.simulation.stimulus import random_stimulus
from evoharness.eda_flow.gate.structure import Machine, data_ports
from evoharness.eda_flow.logic.simulator import Program, Simulation, three_valued
from evoharness.eda_flow.refusal import Refusal


class PowerUp:
    """Random runs of one design alone, from X in every register."""

    def __init__(
        self,
        design: Design,
        ports: Sequence[Port],
        user_rows: Sequence[str],
        machine: Machine,
        cache: Cache,
    ) -> None:
        self._machine = machine
        self._names = [p.name for p in ports if p.direction == "output" for _ in p.bits]
        widths = [port.width for port in data_ports(design, ports)]
        stimulus = random_stimulus(np.random.default_rng(0), design, widths, user_rows)
        self._simulation = Simulation(Program(machine.circuit, cache))
        self._outputs = self._simulation.run(three_valued(stimulus))

    def check_initial_values(self) -> None:
        """An event simulator would start from the initial value, and so hide the X."""
        for index in self._machine.initialised:
            if not self._simulation.state[index].any():
                name = re.sub(r"\[\d+\]$", "", self._machine.registers[index])
                raise Refusal(
                    "structure",
                    f"`{name}` relies on its initial value, which a chip does not have. Reset it.",
                )

    def check_outputs(self) -> None:
        """X is never compared, so a baseline that stays X would let wrong candidates pass."""
        circuit = self._machine.circuit
        known = [bit.any() for bit in self._outputs.swapaxes(0, 1)]
        for name, is_known, reads in zip(self._names, known, circuit.supports()[0], strict=True):
            if not is_known and (reads >> circuit.inputs or not any(known)):
                raise Refusal(
                    "simulation",
                    f"The output `{name}` is always X. Its registers need a reset, or the design "
                    "needs a stimulus that loads them.",
                )
