"""What a design has for moves to work on."""

from __future__ import annotations

from evoharness.eda_flow.rewrites.circuit import Circuit, Op
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes.accumulators import find_accumulators
from evoharness.eda_flow.rewrites.passes.gates import looping_nodes
from evoharness.eda_flow.rewrites.passes.move import BOOTH_BITS, Trait
from evoharness.eda_flow.rewrites.passes.muxes import flatten_selects
from evoharness.eda_flow.rewrites.passes.resets import has_resets
from evoharness.eda_flow.rewrites.passes.sums import merged_sums


def find_traits(circuit: Circuit, headroom: Headroom, product_bits: int) -> frozenset[Trait]:
    def count(of: Circuit, op: Op) -> int:
        return sum(of.ops[node] is op for node in of.live())

    reset, most = headroom.design.reset, headroom.most()
    longest = max(headroom.used[group] + added for group, added in most.items())
    merged = merged_sums(circuit).rebuilt()
    looping, accumulators = looping_nodes(merged), find_accumulators(merged)
    accumulating = {signal >> 1 for word in accumulators for signal in word}
    found = {
        Trait.CLOCK: headroom.design.clock,
        Trait.REGISTERS: circuit.registers,
        Trait.LATENCY: any(most.values()),
        Trait.SLOW_RESET: reset and has_resets(circuit) and reset.settle_cycles >= longest,
        Trait.LOOPS: looping,
        Trait.OTHER_LOOPS: looping & (merged.registers.keys() - accumulating),
        Trait.ADDERS: circuit.sums,
        Trait.CHAINED_SUMS: count(merged, Op.SUM) < count(circuit, Op.SUM),
        Trait.WIDE_PRODUCTS: product_bits >= BOOTH_BITS,
        Trait.NESTED_MUXES: count(flatten_selects(circuit), Op.SELECT) < count(circuit, Op.SELECT),
        Trait.ACCUMULATORS: accumulators,
    }
    return frozenset(trait for trait, present in found.items() if present)
