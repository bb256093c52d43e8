"""An and-inverter graph. A literal is twice a node's number, plus one if it is inverted."""

from __future__ import annotations

import random
from collections.abc import Sequence

from evoharness.eda_flow.aiger import binary_aiger

FALSE, TRUE = 0, 1
PATTERNS = 1024
ALL_ONES = (1 << PATTERNS) - 1


class Aig:
    """Node 0 is false, the inputs follow, and each gate comes after the nodes that it reads."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.gates: dict[tuple[int, int], int] = {}
        """Each gate's literal by its operands, in the order of their nodes."""

    def both(self, a: int, b: int) -> int:
        if a < b:
            a, b = b, a
        if b == FALSE or a == b ^ 1:
            return FALSE
        if b in (TRUE, a):
            return a
        return self.gates.setdefault((a, b), 2 * (1 + self.inputs + len(self.gates)))

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def differ(self, a: int, b: int) -> int:
        inverted = (a ^ b) & 1
        a, b = a & ~1, b & ~1
        return self.both(self.both(a, b) ^ 1, self.either(a, b)) ^ inverted

    def choose(self, low: int, high: int, select: int) -> int:
        if low == high:
            return low
        return self.either(self.both(select, high), self.both(select ^ 1, low))

    def simulate(self) -> list[int]:
        """Each literal's values under a fixed set of random patterns, one bit a pattern."""
        generator = random.Random(0)
        values = [0, ALL_ONES]
        for _ in range(self.inputs):
            values += [value := generator.getrandbits(PATTERNS), value ^ ALL_ONES]
        for a, b in self.gates:
            values += [value := values[a] & values[b], value ^ ALL_ONES]
        return values

    def to_aiger(self, outputs: Sequence[int]) -> bytes:
        return binary_aiger(self.inputs, (), outputs, self.gates)
