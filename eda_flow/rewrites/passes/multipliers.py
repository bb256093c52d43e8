"""Partial products, as the terms of a sum."""

from evoharness.eda_flow.logic.aig import FALSE, Term
from evoharness.eda_flow.logic.linear import terms_of
from evoharness.eda_flow.rewrites.circuit import Circuit, Word
from evoharness.eda_flow.rewrites.passes.move import Move, Trait

BOOTH_MULTIPLIERS = Move(
    "booth_multipliers",
    "logic_restructure",
    "Halve the partial products with radix-4 Booth recoding",
    "multiplier",
    needs=(Trait.WIDE_PRODUCTS,),
    long_shot=True,
)


def booth_product(circuit: Circuit, a: Word, b: Word, signed: bool) -> list[Term]:
    """Radix 4: each pair of bits of `b` picks -2, -1, 0, 1 or 2 times `a`, so half the rows."""
    if not signed:
        a, b = (*a, FALSE), (*b, FALSE)
    padded = (FALSE, *b, b[-1])
    terms = []
    for shift in range(0, len(b), 2):
        low, middle, negative = padded[shift : shift + 3]
        once = circuit.xor(low, middle)
        twice = circuit.and_(once ^ 1, circuit.xor(middle, negative))
        row = [
            circuit.xor(circuit.or_(circuit.and_(once, x), circuit.and_(twice, doubled)), negative)
            for x, doubled in zip((*a, a[-1]), (FALSE, *a), strict=True)
        ]
        terms += [*terms_of(row, 1 << shift, signed=True), (negative, 1 << shift)]
    return terms
