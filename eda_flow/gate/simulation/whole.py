"""Runs a design that has cuts in Icarus Verilog as it is written, with nothing cut out."""

import numpy as np

from evoharness.eda_flow.frontend.elaborate import Elaborated
from evoharness.eda_flow.gate.simulation.mismatch import explain_ports, levels
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import USER_RUN, VARIED_RUN, power_up_cycles
from evoharness.eda_flow.gate.simulation.testbench import UNKNOWN, run_icarus
from evoharness.eda_flow.logic.words import Words, three_valued
from evoharness.eda_flow.refusal import Refusal

_CYCLES = 512


def compare_whole(reference: Reference, read: Elaborated, text: str, stimulus: Words) -> None:
    """After a long reset it must show every value that the baseline shows.

    Further resets are random inputs that change after the data, and further clocks after those.
    """
    design, baseline = reference.design, reference.baseline
    steps = {port: 1 for cut in read.cuts for port in cut.asynchronous}
    steps |= {cut.clock: 2 for cut in read.cuts if cut.clock}
    outputs = [port for port in read.own_ports if port.direction != "input"]
    for run in (VARIED_RUN, USER_RUN) if baseline.user_rows else (VARIED_RUN,):
        inputs = levels(three_valued(stimulus[:_CYCLES]), run)
        wanted, shown = (
            run_icarus(design, read.own_ports, source, inputs, steps)
            for source in (baseline.simulator_text, text)
        )
        if len(shown) < len(wanted):
            raise Refusal("simulation", f"The design ended the run at cycle {len(shown)}.")
        wrong = ((shown[: len(wanted)] != wanted) & (wanted != UNKNOWN)).any(axis=1)
        wrong[: power_up_cycles(design)] = False
        for cycle in np.flatnonzero(wrong):
            raise Refusal(
                "simulation",
                "The whole source does not match the baseline in Icarus Verilog. Look for an X, a "
                f"race, a delay or a short sensitivity list. At cycle {cycle}: "
                f"{explain_ports(outputs, shown[cycle], wanted[cycle])}.",
            )
