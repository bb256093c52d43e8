"""Sums and products as gates, against Python's integers, on every input."""

import itertools
import random

import pytest

from evoharness.eda_flow.logic.aig import TRUE, Aig
from evoharness.eda_flow.logic.linear import Linear, operation_terms, terms_of
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, Op
from evoharness.eda_flow.rewrites.passes.adders import SKLANSKY_ADDERS
from evoharness.eda_flow.rewrites.passes.gates import BALANCE_TREES, to_gates
from evoharness.eda_flow.rewrites.passes.move import Request
from evoharness.eda_flow.rewrites.passes.multipliers import booth_product
from evoharness.eda_flow.rewrites.passes.sums import merge_sums
from evoharness.eda_flow.rewrites.recipes import MOVES

ADDERS = {move: move.name.removesuffix("_adders") for move in MOVES if move.slot == "adder"}


def with_inputs(count):
    circuit = Circuit()
    circuit.inputs["x"] = tuple(circuit.leaf(Op.INPUT, Name("x", i)) for i in range(count))
    return circuit, circuit.inputs["x"]


def request(*moves):
    return Request({move.slot: move for move in moves}, headroom=None, cache=None)


def truth_table(circuit, adder=SKLANSKY_ADDERS, balance=False):
    """The output for each value of the input."""
    gates = to_gates(circuit, request(adder, *[BALANCE_TREES] * balance))
    frozen = gates.freeze(gates.inputs["x"], {}, gates.outputs["y"])
    rows = ([value >> i & 1 for i in range(frozen.inputs)] for value in range(1 << frozen.inputs))
    return [sum(bit << i for i, bit in enumerate(Aig().step(frozen, row)[0])) for row in rows]


def as_signed(value, bits):
    return value - (value >> (bits - 1) << bits)


@pytest.mark.parametrize("adder", ADDERS, ids=ADDERS.get)
def test_any_weighted_sum_is_right(adder):
    rng = random.Random(ADDERS[adder])
    for _ in range(40):
        circuit, x = with_inputs(7)
        width, constant = rng.randint(1, 20), rng.randint(-99, 99)
        weights = [rng.randint(-(1 << width), 1 << width) >> rng.randint(0, 12) for _ in x]
        terms = [*zip(x, weights, strict=True), (TRUE, constant)]
        circuit.outputs["y"] = circuit.sum(Linear.of(terms, width))
        assert truth_table(circuit, adder) == [
            (constant + sum(w for i, w in enumerate(weights) if value >> i & 1)) % (1 << width)
            for value in range(128)
        ]


def product(circuit, a, b, signed):
    return operation_terms(circuit, "$mul", a, b, signed)


@pytest.mark.parametrize("multiply", [product, booth_product])
def test_products_are_right_at_odd_and_even_widths(multiply):
    for a_bits, b_bits, signed in itertools.product((1, 3, 4), (1, 4, 5), (False, True)):
        circuit, x = with_inputs(a_bits + b_bits)
        terms = multiply(circuit, x[:a_bits], x[a_bits:], signed)
        circuit.outputs["y"] = circuit.sum(Linear.of(terms, 11))
        pairs = itertools.product(range(1 << b_bits), range(1 << a_bits))
        assert truth_table(circuit) == [
            (as_signed(a, a_bits) * as_signed(b, b_bits) if signed else a * b) % 2048
            for b, a in pairs
        ]


def test_a_sum_takes_logic_only_for_the_bits_of_its_range():
    circuit, x = with_inputs(8)
    word = circuit.sum(Linear.of(product(circuit, x[:4], x[4:], signed=True), 24))
    assert len(set(word)) == 8
    assert set(word[7:]) == {word[7]}


def test_merging_keeps_the_value_however_the_inner_sum_wraps_or_is_extended():
    merged_some = False
    for inner_bits, sign, signed, scale in itertools.product((2, 3, 4), (1, -1), (0, 1), (1, 6)):
        circuit, x = with_inputs(8)
        inner = circuit.sum(Linear.of(terms_of(x[:3]) + terms_of(x[3:6], sign), inner_bits))
        outer = terms_of(inner, scale, signed=bool(signed)) + terms_of(x[6:])
        circuit.outputs["y"] = circuit.sum(Linear.of(outer, 7))
        merged = merge_sums(circuit).rebuilt()
        merged_some |= len(merged.sums) == 1
        assert truth_table(merged) == truth_table(circuit)
    assert merged_some


def test_a_chain_of_conditional_additions_becomes_one_sum():
    circuit, x = with_inputs(7)
    count = (*x[:2], 0, 0)
    for bit in x[2:]:
        more = circuit.sum(Linear.of([*terms_of(count), (TRUE, 1)], 4))
        count = tuple(circuit.select((bit, bit ^ 1), p) for p in zip(more, count, strict=True))
    circuit.outputs["y"] = count
    merged = merge_sums(circuit).rebuilt()
    assert len(merged.sums) == 1
    assert truth_table(merged) == [value % 4 + (value >> 2).bit_count() for value in range(128)]


@pytest.mark.parametrize("gate", ["and_", "or_", "xor"])
def test_a_chain_becomes_a_tree(gate):
    circuit, x = with_inputs(8)
    chain = x[0]
    for signal in x[1:]:
        chain = getattr(circuit, gate)(chain, signal)
    circuit.outputs["y"] = (chain,)
    tree = to_gates(circuit, request(SKLANSKY_ADDERS, BALANCE_TREES))
    assert 7 * tree.arrival(*tree.outputs["y"]) == 3 * circuit.arrival(chain)
    assert truth_table(circuit, balance=True) == truth_table(circuit)
