"""Cycle-exact comparison with the reference under random inputs and resets."""

import itertools

import numpy as np

from evoharness.eda_flow.design import Latency, name_latency
from evoharness.eda_flow.gate.simulation.mismatch import explain, first_mismatch, levels
from evoharness.eda_flow.gate.simulation.reference import Reference, wrong_bits
from evoharness.eda_flow.gate.simulation.stimulus import HELD, USER_RUN, VARIED_RUN, power_up_cycles
from evoharness.eda_flow.gate.simulation.testbench import HIGH, LOW, UNKNOWN, Levels, run_icarus
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import Words, three_valued
from evoharness.eda_flow.refusal import Refusal

_PROBE_CYCLES = 32
_CYCLES_OVER_LIMIT = 2
_AS_CLOSE = 1.25
_EVENT_CYCLES = range(128, 1024)
_EVENT_CHARACTER_CYCLES = 20_000_000
"""Icarus takes time in proportion to the length of a gate-level source, so those run less."""


def find_latency(
    reference: Reference, program: Program, stimulus: Words, rng: np.random.Generator
) -> dict[str, int]:
    """The least latency at which `program` is right on every cycle of `stimulus`."""
    design = reference.design
    shown = Simulation(program, rng).run(stimulus)
    probe = power_up_cycles(design) + design.max_latency + design.settle_cycles + _PROBE_CYCLES

    def wrong_share(latency: Latency, cycles: int) -> float:
        wanted = reference.at(latency).expected(stimulus[:cycles])
        wrong = np.bitwise_count(wrong_bits(shown[:cycles], wanted)).sum()
        return float(wrong / max(1, np.bitwise_count(wanted).sum()))

    spans = [range(group.max + _CYCLES_OVER_LIMIT + 1) for group in design.latency.values()]
    latencies = [dict(zip(design.latency, n, strict=True)) for n in itertools.product(*spans)]
    latencies.sort(key=lambda latency: (not design.allows(latency), sum(latency.values())))
    misses: list[tuple[tuple[float, float], dict[str, int]]] = []
    for latency in latencies:
        early = wrong_share(latency, probe)
        late = 0 if early else wrong_share(latency, len(stimulus))
        if early or late:
            if design.allows(latency):
                misses.append(((early, late), latency))
        elif design.allows(latency):
            return latency
        else:
            raise Refusal(
                "latency",
                f"The design is right at latency {name_latency(latency)}, which is over the "
                f"budget: {design.allowed_latency}.",
            )
    # A design that is far wrong is about as wrong at any latency, and most likely has the least.
    least = _AS_CLOSE * np.array(min(shares for shares, _ in misses))
    closest = reference.at(next(latency for shares, latency in misses if (shares <= least).all()))
    fault = first_mismatch(closest, stimulus, shown, closest.expected(stimulus))
    lead = "No latency fits; this one comes closest. " if design.max_latency else ""
    raise Refusal("simulation", f"{lead}{fault}")


def find_mismatch(
    reference: Reference, program: Program, stimulus: Words, rng: np.random.Generator
) -> str | None:
    shown = Simulation(program, rng).run(stimulus)
    return first_mismatch(reference, stimulus, shown, reference.expected(stimulus))


def compare_in_icarus(reference: Reference, text: str, stimulus: Words) -> None:
    """An event simulator sees what gates do not: X, races, and a block that misses an event."""
    design, baseline = reference.design, reference.baseline
    cycles = np.clip(_EVENT_CHARACTER_CYCLES // len(text), _EVENT_CYCLES[0], _EVENT_CYCLES[-1])
    stimulus = stimulus[:cycles]
    expected = reference.expected(stimulus)
    for run in (VARIED_RUN, USER_RUN) if baseline.user_rows else (VARIED_RUN,):
        inputs, wanted = levels(three_valued(stimulus), run), levels(expected, run)
        outputs = run_icarus(design, baseline.ports, text, inputs)
        shown = _padded(outputs, len(inputs))
        wrong = (shown != wanted) & (wanted != UNKNOWN)
        if (wrong & (shown == UNKNOWN)).any():
            # Icarus spreads X further than gates do. That is no fault where the baseline has it.
            late = levels(reference.delayed(stimulus), run)
            late[:, HELD:] = np.where(late[:, HELD:] == HIGH, HIGH, LOW)
            own = run_icarus(design, baseline.ports, baseline.simulator_text, late)
            wrong &= (shown != UNKNOWN) | (_padded(own, len(inputs)) != UNKNOWN)
        if wrong.any():
            cycle = int(wrong.any(axis=1).argmax())
            if cycle >= len(outputs):
                raise Refusal("simulation", f"The design ended the run at cycle {len(outputs)}.")
            fault = explain(reference, inputs[: cycle + 1], shown[cycle], wanted[cycle])
            raise Refusal(
                "simulation",
                "The source is right as synthesis reads it, but not in Icarus Verilog. Look for an "
                f"X, a race, a delay, a short sensitivity list or an `ifdef. {fault}",
            )


def _padded(outputs: Levels, cycles: int) -> Levels:
    return np.pad(outputs, ((0, cycles - len(outputs)), (0, 0)), constant_values=UNKNOWN)
