"""And-inverter graphs, the one form in which the gate simulates and proves.

A literal is twice a node's number, plus one if it is inverted. Node 0 is false.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evoharness.eda_flow.aiger import binary_aiger

FALSE, TRUE = 0, 1
Rails = tuple[int, int]
"""A literal for "surely 1" and one for "surely 0"; a signal that is neither is X."""
UNKNOWN: Rails = (FALSE, FALSE)


def rails(literal: int) -> Rails:
    return literal, literal ^ 1


@dataclass(frozen=True)
class Circuit:
    """One clock cycle. The nodes are false, the inputs, the state and the gates, in that order."""

    inputs: int
    gates: list[tuple[int, int]]
    next_state: list[int]
    outputs: list[int]

    @property
    def first_gate(self) -> int:
        return 1 + self.inputs + len(self.next_state)

    def supports(self) -> tuple[list[int], list[int]]:
        """For each output and each next state, a bit mask of the inputs and state that it reads."""
        masks = [0, *(1 << n for n in range(self.first_gate - 1))]
        for a, b in self.gates:
            masks.append(masks[a >> 1] | masks[b >> 1])
        return [masks[n >> 1] for n in self.outputs], [masks[n >> 1] for n in self.next_state]

    def loops(self) -> tuple[int, int]:
        """A mask of the inputs and state that feed a loop, and the most registers after one.

        A feed-forward circuit has an empty mask, and forgets its state in that many cycles.
        """
        reads = list(enumerate(self.supports()[1], self.inputs))
        depth = 0
        while True:
            read = functools.reduce(operator.or_, (mask for _, mask in reads), 0)
            kept = [(bit, mask) for bit, mask in reads if read >> bit & 1]
            if len(kept) == len(reads):
                return read, depth
            reads, depth = kept, depth + 1

    def to_aiger(self) -> bytes:
        return binary_aiger(self.inputs, self.next_state, self.outputs, self.gates)


class Aig:
    """A graph under construction, in which equal gates are one node."""

    def __init__(self) -> None:
        self._operands: list[tuple[int, int] | None] = [None]
        self._literals: dict[tuple[int, int], int] = {}

    def variables(self, count: int) -> list[int]:
        first = len(self._operands)
        self._operands += [None] * count
        return list(range(2 * first, 2 * (first + count), 2))

    def both(self, a: int, b: int) -> int:
        key = (a, b) if a > b else (b, a)
        if key[1] <= TRUE:
            return key[0] * key[1]
        if a ^ b <= 1:
            return a if a == b else FALSE
        literal = self._literals.get(key)
        if literal is None:
            literal = self._literals[key] = 2 * len(self._operands)
            self._operands.append(key)
        return literal

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def any_of(self, literals: Iterable[int]) -> int:
        result = FALSE
        for literal in literals:
            result = self.either(result, literal)
        return result

    def choose(self, select: int, high: int, low: int) -> int:
        if high == low:
            return low
        if high <= TRUE:
            return self.either(select, low) if high else self.both(select ^ 1, low)
        if low <= TRUE:
            return self.either(select ^ 1, high) if low else self.both(select, high)
        return self.either(self.both(select, high), self.both(select ^ 1, low))

    def differ(self, a: int, b: int) -> int:
        first, second = (a & ~1, b & ~1) if a < b else (b & ~1, a & ~1)
        return self.choose(first, second ^ 1, second) ^ ((a ^ b) & 1)

    def contradicts(self, literal: int, wanted: Rails) -> int:
        """Whether `literal` has a value that `wanted` surely has not."""
        return self.choose(literal, wanted[1], wanted[0])

    def step(self, circuit: Circuit, values: Sequence[int]) -> tuple[list[int], list[int]]:
        """The outputs and next state of `circuit`, given a literal for each input and state."""
        nodes, both = [FALSE, *values], self.both
        for a, b in circuit.gates:
            nodes.append(both(nodes[a >> 1] ^ (a & 1), nodes[b >> 1] ^ (b & 1)))
        return (
            [nodes[n >> 1] ^ (n & 1) for n in circuit.outputs],
            [nodes[n >> 1] ^ (n & 1) for n in circuit.next_state],
        )

    def step_three_valued(
        self, circuit: Circuit, values: Sequence[Rails]
    ) -> tuple[list[Rails], list[Rails]]:
        """Like `step`. Signals that cannot be X need no more gates than they do there."""
        sure = [FALSE, TRUE, *(rail for pair in values for rail in pair)]
        for a, b in circuit.gates:
            sure += (self.both(sure[a], sure[b]), self.both(sure[a ^ 1] ^ 1, sure[b ^ 1] ^ 1) ^ 1)
        return (
            [(sure[n], sure[n ^ 1]) for n in circuit.outputs],
            [(sure[n], sure[n ^ 1]) for n in circuit.next_state],
        )

    def cone(self, roots: Iterable[int], seen: set[int]) -> list[int]:
        """Add the nodes under `roots` to `seen`, and return the new variables among them."""
        variables, stack = [], [root >> 1 for root in roots]
        while stack:
            node = stack.pop()
            if node not in seen:
                seen.add(node)
                if operands := self._operands[node]:
                    stack += (operands[0] >> 1, operands[1] >> 1)
                elif node:
                    variables.append(2 * node)
        return variables

    def circuit(
        self, inputs: Sequence[int], next_state: dict[int, int], outputs: Sequence[int]
    ) -> Circuit:
        """The logic that these literals need, over these variables."""
        used: set[int] = set()
        self.cone([*outputs, *next_state.values()], used)
        renamed = {old >> 1: 2 * n for n, old in enumerate([FALSE, *inputs, *next_state])}
        gates = []
        for node in sorted(used):
            if operands := self._operands[node]:
                a, b = operands
                gates.append((renamed[a >> 1] | a & 1, renamed[b >> 1] | b & 1))
                renamed[node] = 2 * len(renamed)
        return Circuit(
            len(inputs),
            gates,
            [renamed[n >> 1] | n & 1 for n in next_state.values()],
            [renamed[n >> 1] | n & 1 for n in outputs],
        )
