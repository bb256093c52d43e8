"""Cycle-exact comparison with the reference under random inputs and resets."""

import itertools

import numpy as np

from evoharness.eda_flow.design import Latency, name_latency
from evoharness.eda_flow.gate.simulation.reference import Reference, wrong_bits
from evoharness.eda_flow.gate.simulation.shrinking import shrunk_mismatch
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import Words
from evoharness.eda_flow.refusal import Refusal

_PROBE_CYCLES = 32
_CYCLES_OVER_LIMIT = 2
_AS_CLOSE = 1.25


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
    fault = shrunk_mismatch(closest, program, stimulus, shown)
    lead = "No latency fits; this one comes closest. " if design.max_latency else ""
    raise Refusal("simulation", f"{lead}{fault}")


def find_mismatch(
    reference: Reference, program: Program, stimulus: Words, rng: np.random.Generator
) -> str | None:
    shown = Simulation(program, rng).run(stimulus)
    return shrunk_mismatch(reference, program, stimulus, shown)
