"""What a design has for moves to work on."""

from __future__ import annotations

from enum import Enum

from evoharness.eda_flow.rewrites.accumulators import find_accumulators
from evoharness.eda_flow.rewrites.circuit import Circuit, Op
from evoharness.eda_flow.rewrites.gates import flatten_selects, looping_nodes
from evoharness.eda_flow.rewrites.latency import Budget
from evoharness.eda_flow.rewrites.resets import has_resets
from evoharness.eda_flow.rewrites.sums import merge_sums

_BOOTH_BITS = 8


class Trait(Enum):
    """Each value ends the sentence "This move needs ..."."""

    CLOCK = "a clock"
    REGISTERS = "registers"
    LATENCY = "a clock, and latency left to add"
    SLOW_RESET = "an asynchronous reset whose settle_cycles cover the allowed latency"
    LOOPS = "a feedback loop"
    OTHER_LOOPS = "a feedback loop other than an accumulator's"
    ADDERS = "an addition or comparison"
    CHAINED_SUMS = "a sum that feeds only another"
    WIDE_PRODUCTS = f"a product of two variables of at least {_BOOTH_BITS} bits"
    NESTED_MUXES = "a multiplexer that feeds only another"
    ACCUMULATORS = "a register that adds to itself and is not steered by its own value"


def find_traits(circuit: Circuit, budget: Budget, product_bits: int) -> frozenset[Trait]:
    def count(of: Circuit, op: Op) -> int:
        return sum(of.nodes[node].op is op for node in of.live())

    reset, most = budget.design.reset, budget.most()
    longest = max(budget.used[group] + added for group, added in most.items())
    merged = merge_sums(circuit).rebuilt()
    looping, accumulators = looping_nodes(merged), find_accumulators(merged)
    accumulating = {signal >> 1 for word in accumulators for signal in word}
    found = {
        Trait.CLOCK: budget.design.clock,
        Trait.REGISTERS: circuit.registers,
        Trait.LATENCY: any(most.values()),
        Trait.SLOW_RESET: reset and has_resets(circuit) and reset.settle_cycles >= longest,
        Trait.LOOPS: looping,
        Trait.OTHER_LOOPS: looping & (merged.registers.keys() - accumulating),
        Trait.ADDERS: circuit.sums,
        Trait.CHAINED_SUMS: count(merged, Op.SUM) < count(circuit, Op.SUM),
        Trait.WIDE_PRODUCTS: product_bits >= _BOOTH_BITS,
        Trait.NESTED_MUXES: count(flatten_selects(circuit), Op.SELECT) < count(circuit, Op.SELECT),
        Trait.ACCUMULATORS: accumulators,
    }
    return frozenset(trait for trait, present in found.items() if present)
