"""Tests a sum for equality without waiting for its carries."""

from collections.abc import Sequence
from typing import NamedTuple

from evoharness.eda_flow.frontend.module import Cell
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.rewrites.circuit import Circuit, Word
from evoharness.eda_flow.rewrites.passes.move import Move, Trait

EQUALITIES = {"$eq": 0, "$ne": 1, "$logic_not": 0, "$reduce_bool": 1, "$reduce_or": 1}
"""Yosys's cells, each with whether it is high for unequal words. The last three compare with 0."""

CARRY_FREE_EQUALITY = Move(
    "carry_free_equality",
    "logic_restructure",
    "Test a + b == c column by column, with no carry chain",
    "equality",
    needs=(Trait.COMPARED_SUMS,),
    cures=("arithmetic", "control"),
)


class ComparedSum(NamedTuple):
    """`a + b + carry`, with `b` inverted if `carry` is set, against `other`. All are as wide."""

    a: list[Bit]
    b: list[Bit]
    carry: bool
    other: list[Bit]
    rest: list[tuple[Bit, Bit]]
    """The higher bits that must be equal too."""


def compared_words(cell: Cell) -> list[list[Bit]]:
    width = max(len(cell.pins.get(pin, ())) for pin in "AB")
    return [_extended(cell.pins.get(pin, []), cell.signed, width) for pin in "AB"]


def compared_sum(cell: Cell, adders: Sequence[Cell]) -> ComparedSum | None:
    """If the low bits of one side are those of an `$add` or a `$sub`."""
    left, right = compared_words(cell)
    for word, other in ((left, right), (right, left)):
        for adder in (adder for adder in adders if adder.result[0] == word[0]):
            pairs = list(zip(word, adder.result, strict=False))
            width = next((i for i, (x, y) in enumerate(pairs) if x != y), len(pairs))
            a, b = (_extended(adder.pins[pin], adder.signed, width) for pin in "AB")
            rest = list(zip(word[width:], other[width:], strict=True))
            return ComparedSum(a, b, adder.kind == "$sub", other[:width], rest)
    return None


def sum_equals(circuit: Circuit, a: Word, b: Word, carry: int, other: Word) -> int:
    """Where the result is right, each column's carry out follows from that column alone."""
    agree = []
    for x, y, wanted in zip(a, b, other, strict=True):
        agree.append(circuit.tree(circuit.xor, (x, y, wanted, carry), 0) ^ 1)
        carry = circuit.majority(x, y, wanted ^ 1)
    return circuit.tree(circuit.and_, agree, TRUE)


def _extended(bits: Sequence[Bit], signed: bool, width: int) -> list[Bit]:
    return [*bits, *[bits[-1] if signed and bits else "0"] * width][:width]
