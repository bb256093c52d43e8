"""Arithmetic as a weighted sum of single bits, in which sign extension and constants fold away."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, Equation, Term


def terms_of(word: Sequence[int], weight: int = 1, *, signed: bool = False) -> list[Term]:
    top = len(word) - 1 if signed else None
    return [(signal, (-weight if i == top else weight) << i) for i, signal in enumerate(word)]


def operation_terms(
    aig: Aig, kind: str, a: Sequence[int], b: Sequence[int], signed: bool
) -> list[Term]:
    """Of one of Yosys's `$add`, `$sub`, `$neg` and `$mul` cells."""
    if kind != "$mul":
        left = terms_of(a, -1 if kind == "$neg" else 1, signed=signed)
        return left + terms_of(b, -1 if kind == "$sub" else 1, signed=signed)
    return [
        (aig.and_(x, y), x_weight * y_weight)
        for x, x_weight in terms_of(a, signed=signed)
        for y, y_weight in terms_of(b, signed=signed)
    ]


@dataclass(frozen=True)
class Linear:
    """`constant` plus the weights of the signals that are high, modulo 2 ** `width`."""

    signals: tuple[int, ...]
    weights: tuple[int, ...]
    constant: int
    width: int

    @staticmethod
    def of(terms: Iterable[Term], width: int) -> "Linear":
        """The one form of a sum: no signal inverted or repeated, each weight nearest to zero."""
        weights: Counter[int] = Counter()
        constant = 0
        for signal, weight in terms:
            constant += weight * (signal & 1)
            weights[signal & ~1] += -weight if signal & 1 else weight

        def nearest(value: int) -> int:
            value %= 1 << width
            return value - (1 << width) if 2 * value > 1 << width else value

        kept = {s: nearest(w) for s, w in sorted(weights.items()) if s and nearest(w)}
        return Linear(tuple(kept), tuple(kept.values()), nearest(constant), width)

    @property
    def terms(self) -> list[Term]:
        """With the constant, as the weight of the literal that is always high."""
        return [*zip(self.signals, self.weights, strict=True), (1, self.constant)]

    def over(self, signals: Sequence[int]) -> "Linear":
        """The same weights on other signals."""
        return Linear.of([*zip(signals, self.weights, strict=True), (1, self.constant)], self.width)

    @cached_property
    def signed(self) -> bool:
        return self.constant + sum(w for w in self.weights if w < 0) < 0

    @cached_property
    def exact_bits(self) -> int:
        """How many bits hold every value that the sum can take, with no wrapping."""
        low = self.constant + sum(w for w in self.weights if w < 0)
        high = self.constant + sum(w for w in self.weights if w > 0)
        return max(high, ~low).bit_length() + self.signed

    @property
    def bits(self) -> int:
        """How many bits take logic to compute."""
        return min(self.width, self.exact_bits)

    def extended(self, bits: Sequence[int]) -> tuple[int, ...]:
        return (*bits, *[bits[-1] if self.signed else 0] * (self.width - len(bits)))

    def as_word(self) -> tuple[int, ...] | None:
        """The bits of a sum that is only wiring, because no two terms share a column."""
        word = [self.constant >> i & 1 for i in range(self.width)]
        for signal, weight in zip(self.signals, self.weights, strict=True):
            for column in range(self.width):
                if weight >> column & 1:
                    if word[column]:
                        return None
                    word[column] = signal
        return tuple(word)

    def columns(self) -> list[list[int]]:
        """The bits to add in each column. A negative bit is its inverse, less a constant."""
        columns: list[list[int]] = [[] for _ in range(self.bits)]
        constant = self.constant
        for signal, weight in zip(self.signals, self.weights, strict=True):
            for column, negative in _digits(weight, self.bits):
                columns[column].append(signal ^ negative)
                constant -= negative << column
        for column, bits in enumerate(columns):
            bits += [TRUE] * (constant >> column & 1)
        return columns


def _digits(weight: int, bits: int) -> Iterator[tuple[int, bool]]:
    """The fewest signed powers of two that make `weight`."""
    while weight % (1 << bits):
        column = (weight & -weight).bit_length() - 1
        negative = weight >> column & 3 == 3 and weight >> column != 3
        yield column, negative
        weight += (1 if negative else -1) << column


def add_up(aig: Aig, terms: Sequence[Term], width: int) -> tuple[int, ...]:
    """The bits of a sum, from full adders in the order of its terms. `aig` gets its equation.

    Adding up the terms of that equation makes the very same gates.
    """
    total = Linear.of(terms, width)
    if (word := total.as_word()) is not None:
        return word
    position = {signal >> 1: index for index, (signal, _) in enumerate(terms)} | {0: len(terms)}
    bits = _full_adders(aig, total, position)
    in_order = sorted(total.terms, key=lambda term: position[term[0] >> 1])
    aig.equations.append(Equation(bits[: total.bits], tuple(in_order)))
    return bits


def _full_adders(aig: Aig, total: Linear, position: Mapping[int, int]) -> tuple[int, ...]:
    if 0 < total.bits < total.width:
        return total.extended(_full_adders(aig, Linear.of(total.terms, total.bits), position))
    bits: list[int] = []
    carries: list[int] = []
    for column in total.columns():
        waiting, carries = deque(sorted(column, key=lambda n: position[n >> 1]) + carries), []
        while len(waiting) > 1:
            a, b = waiting.popleft(), waiting.popleft()
            c = waiting.popleft() if waiting else FALSE
            waiting.append(aig.xor(aig.xor(a, b), c))
            carries.append(aig.or_(aig.and_(a, b), aig.and_(c, aig.or_(a, b)) if c else FALSE))
        bits.append(waiting[0] if waiting else FALSE)
    return total.extended(bits)
