"""What a design has for moves to work on."""

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.frontend.module import Module
from evoharness.eda_flow.rewrites.circuit import Circuit, Op
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes.accumulators import find_accumulators
from evoharness.eda_flow.rewrites.passes.comparisons import EQUALITIES, compared_sum
from evoharness.eda_flow.rewrites.passes.gates import looping_nodes
from evoharness.eda_flow.rewrites.passes.move import BOOTH_BITS, Trait
from evoharness.eda_flow.rewrites.passes.muxes import flatten_muxes
from evoharness.eda_flow.rewrites.passes.resets import has_resets
from evoharness.eda_flow.rewrites.passes.sums import merge_sums
from evoharness.eda_flow.rewrites.reader import read_circuit


def find_traits(module: Module, headroom: Headroom, cache: Cache) -> list[Trait]:
    def count(of: Circuit, op: Op) -> int:
        return sum(of.ops[node] is op for node in of.live())

    circuit = read_circuit(headroom.design, module, cache)
    factor_bits = [
        [len({bit for bit in cell.pins[pin] if isinstance(bit, int)}) for pin in "AB"]
        for cell in module.cells
        if cell.kind == "$mul"
    ]
    reset, most = headroom.design.reset, headroom.most()
    longest = max(headroom.used[group] + added for group, added in most.items())
    merged = merge_sums(circuit).rebuilt()
    looping, accumulators = looping_nodes(merged), find_accumulators(merged)
    accumulating = {signal >> 1 for word in accumulators for signal in word}
    adders = [cell for cell in module.cells if cell.kind in ("$add", "$sub")]
    found = {
        Trait.CLOCK: headroom.design.clock,
        Trait.REGISTERS: circuit.registers,
        Trait.LATENCY: any(most.values()),
        Trait.SLOW_RESET: reset and has_resets(circuit) and reset.settle_cycles >= longest,
        Trait.LOOPS: looping,
        Trait.OTHER_LOOPS: looping & (merged.registers.keys() - accumulating),
        Trait.ADDERS: circuit.sums,
        Trait.CHAINED_SUMS: count(merged, Op.SUM) < count(circuit, Op.SUM),
        Trait.SHARED_SUMS: _terms(merge_sums(circuit, shared=True)) != _terms(merged),
        Trait.COMPARED_SUMS: any(
            compared_sum(c, adders) for c in module.cells if c.kind in EQUALITIES
        ),
        Trait.WIDE_PRODUCTS: any(min(bits) >= BOOTH_BITS for bits in factor_bits),
        Trait.NESTED_MUXES: count(flatten_muxes(circuit), Op.SELECT) < count(circuit, Op.SELECT),
        Trait.ACCUMULATORS: accumulators,
    }
    return [trait for trait, present in found.items() if present]


def _terms(circuit: Circuit) -> int:
    return sum(len(circuit.sums[node].signals) for node in circuit.live() if node in circuit.sums)
