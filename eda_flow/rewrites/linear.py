"""Arithmetic as a weighted sum of single bits, in which sign extension and constants fold away."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

Term = tuple[int, int]
"""A literal and its weight."""


def terms_of(word: Sequence[int], weight: int = 1, *, signed: bool = False) -> list[Term]:
    top = len(word) - 1 if signed else None
    return [(signal, (-weight if i == top else weight) << i) for i, signal in enumerate(word)]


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
