"""The and-inverter graph (AIG), in which logic is built, simulated, proved and mapped.

A literal is twice a node's number, plus one if it is inverted. Node 0 is false.
"""

import functools
import operator
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

FALSE, TRUE = 0, 1

Rails = tuple[int, int]
"""A literal for "surely 1" and one for "surely 0"; a signal that is neither is X."""
UNKNOWN: Rails = (FALSE, FALSE)

Function = Callable[..., int]
"""Builds one gate: takes the graph and a literal for each operand, and returns a literal."""


def rails(literal: int) -> Rails:
    return literal, literal ^ 1


Term = tuple[int, int]
"""A literal and its weight."""


class Equation(NamedTuple):
    """`bits`, from the lowest, hold the sum of the terms that are high, modulo 2 ** len(bits)."""

    bits: tuple[int, ...]
    terms: tuple[Term, ...]

    @property
    def literals(self) -> list[int]:
        return [*self.bits, *(literal for literal, _ in self.terms)]

    @property
    def results(self) -> set[int]:
        """The nodes of its bits, but for any that is a constant or just one of its terms."""
        return {bit >> 1 for bit in self.bits} - {0, *(literal >> 1 for literal, _ in self.terms)}

    def renamed(self, name: Callable[[int], int]) -> "Equation":
        return Equation(tuple(map(name, self.bits)), tuple((name(n), w) for n, w in self.terms))

    def truncated(self, width: int) -> "Equation":
        if width == len(self.bits):
            return self
        return Equation(self.bits[:width], tuple(t for t in self.terms if t[1] % (1 << width)))


@dataclass(frozen=True)
class FrozenAig:
    """One clock cycle. The nodes are false, the inputs, the state and the gates, in that order."""

    inputs: int
    gates: list[tuple[int, int]]
    next_state: list[int]
    outputs: list[int]
    undefined: int = 0
    """How many of the last inputs stand for undefined values, which the simulator supplies."""
    initial: dict[int, int] = field(default_factory=dict)
    """The value at power-up of each register that has one, by its index."""
    equations: list[Equation] = field(default_factory=list)
    """What its adders compute, so that a proof can reason about sums and not about gates."""

    @property
    def first_gate(self) -> int:
        return 1 + self.inputs + len(self.next_state)

    def register(self, index: int) -> int:
        """The literal of a register."""
        return 2 * (1 + self.inputs + index)

    def evaluate(self, patterns: Iterable[int], count: int) -> list[int]:
        """Every literal under `count` input vectors, a bit for each, from those of the inputs."""
        ones = (1 << count) - 1
        values = [0, ones, *(value for given in patterns for value in (given, given ^ ones))]
        for a, b in self.gates:
            values += (value := values[a] & values[b], value ^ ones)
        return values

    def supports(self) -> tuple[list[int], list[int]]:
        """For each output and each next state, a bit mask of the inputs and state that it reads."""
        masks = [0, *(1 << n for n in range(self.first_gate - 1))]
        for a, b in self.gates:
            masks.append(masks[a >> 1] | masks[b >> 1])
        return [masks[n >> 1] for n in self.outputs], [masks[n >> 1] for n in self.next_state]

    def reached_from(self, mask: int) -> Iterator[int]:
        """A mask of inputs and state, and then with what they reach in each further cycle."""
        waiting = list(enumerate(self.supports()[1], self.inputs))
        while True:
            yield mask
            fresh = sum(1 << bit for bit, reads in waiting if reads & mask)
            if not fresh & ~mask:
                return
            waiting, mask = (
                [(bit, reads) for bit, reads in waiting if not reads & mask],
                mask | fresh,
            )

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


class Aig:
    """A graph under construction. Constants fold, and equal gates are one node."""

    def __init__(self) -> None:
        self.operands: list[tuple[int, ...]] = [()]
        """Of each node, which comes after them. A variable has none, an AND the lower first."""
        self.literals: dict[Hashable, int] = {}
        """Of each gate made so far. An AND is found by its operands."""
        self.equations: list[Equation] = []

    def __len__(self) -> int:
        return len(self.operands)

    def variables(self, count: int) -> list[int]:
        return [self._append(()) for _ in range(count)]

    def all_variables(self) -> list[int]:
        return [2 * node for node in range(1, len(self)) if not self.operands[node]]

    def and_(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a <= TRUE:
            return b if a else FALSE
        if a >> 1 == b >> 1:
            return a if a == b else FALSE
        literal = self.literals.get(pair := (a, b))
        if literal is None:
            literal = self.literals[pair] = self._append(pair)
        return literal

    def or_(self, a: int, b: int) -> int:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        inverted = (a ^ b) & 1
        a, b = a & ~1, b & ~1
        return self.and_(self.and_(a, b) ^ 1, self.or_(a, b)) ^ inverted

    def mux(self, select: int, high: int, low: int) -> int:
        """`select ? high : low`."""
        if high == low:
            return low
        return self.or_(self.and_(select, high), self.and_(select ^ 1, low))

    def any_of(self, literals: Iterable[int]) -> int:
        return functools.reduce(self.or_, literals, FALSE)

    def all_of(self, literals: Iterable[int]) -> int:
        return functools.reduce(self.and_, literals, TRUE)

    def contradicts(self, literal: int, wanted: Rails) -> int:
        """Whether `literal` has a value that `wanted` surely has not."""
        return self.mux(literal, wanted[1], wanted[0])

    def step(self, circuit: FrozenAig, values: Sequence[int]) -> tuple[list[int], list[int]]:
        """The outputs and next state of `circuit`, given a literal for each input and state."""
        nodes, and_ = [FALSE, *values], self.and_
        for a, b in circuit.gates:
            nodes.append(and_(nodes[a >> 1] ^ (a & 1), nodes[b >> 1] ^ (b & 1)))

        def made(literal: int) -> int:
            return nodes[literal >> 1] ^ (literal & 1)

        self.equations += [equation.renamed(made) for equation in circuit.equations]
        return list(map(made, circuit.outputs)), list(map(made, circuit.next_state))

    def step_three_valued(
        self, circuit: FrozenAig, values: Sequence[Rails]
    ) -> tuple[list[Rails], list[Rails]]:
        """Like `step`. Signals that cannot be X need no more gates than they do there."""
        sure = [FALSE, TRUE, *(rail for pair in values for rail in pair)]
        for a, b in circuit.gates:
            sure += (self.and_(sure[a], sure[b]), self.or_(sure[a ^ 1], sure[b ^ 1]))
        return (
            [(sure[n], sure[n ^ 1]) for n in circuit.outputs],
            [(sure[n], sure[n ^ 1]) for n in circuit.next_state],
        )

    def cone(self, roots: Iterable[int], seen: set[int] | None = None) -> list[int]:
        """The nodes that `roots` depend on, depth first. `seen` is left out, and then gets them."""
        # This is `walks.cone`, written out since it is the gate's busiest loop.
        operands, seen = self.operands, set() if seen is None else seen
        nodes, stack = [], [root >> 1 for root in roots]
        while stack:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                nodes.append(node)
                for operand in operands[node][::-1]:
                    stack.append(operand >> 1)
        return nodes

    def support(self, roots: Iterable[int], seen: set[int] | None = None) -> list[int]:
        """The variables in the cone of `roots`, as literals."""
        return [2 * node for node in self.cone(roots, seen) if node and not self.operands[node]]

    def copy_cone(self, literal: int, target: "Aig", values: Mapping[int, int]) -> int:
        """`literal` in `target`, where each of `values`, by its plain literal, replaces a node.

        Any other variable stays as it is, or in another graph becomes a new one.
        """
        made = {FALSE: FALSE, **values}
        for node in sorted(self.cone([literal])):
            if 2 * node in made:
                continue
            if operands := self.operands[node]:
                made[2 * node] = target.and_(*(made[n & ~1] ^ (n & 1) for n in operands))
            else:
                made[2 * node] = 2 * node if target is self else target.variables(1)[0]
        return made[literal & ~1] ^ (literal & 1)

    def freeze(
        self, inputs: Sequence[int], next_state: Mapping[int, int], outputs: Sequence[int]
    ) -> FrozenAig:
        """The logic that these literals need, over these variables."""
        variables = [FALSE, *inputs, *next_state]
        renamed = {old >> 1: 2 * node for node, old in enumerate(variables)}
        needed: set[int] = set()
        self.cone([*outputs, *next_state.values()], needed)
        equations = self._equations_within(needed, renamed)
        gates = []
        for node in sorted(needed):
            if self.operands[node]:
                a, b = self.operands[node]
                gates.append((renamed[a >> 1] | a & 1, renamed[b >> 1] | b & 1))
                renamed[node] = 2 * len(renamed)
        return FrozenAig(
            len(inputs),
            gates,
            [renamed[n >> 1] | n & 1 for n in next_state.values()],
            [renamed[n >> 1] | n & 1 for n in outputs],
            equations=[e.renamed(lambda n: renamed[n >> 1] | n & 1) for e in equations],
        )

    def _equations_within(self, nodes: set[int], variables: Container[int]) -> list[Equation]:
        """Each up to its highest bit among `nodes`, which get what else it mentions."""
        kept = []
        for whole in reversed(dict.fromkeys(self.equations)):
            made = {literal >> 1 for literal in whole.bits if self.operands[literal >> 1]}
            if (unread := made - nodes) != made:
                width = max(i for i, n in enumerate(whole.bits, 1) if n >> 1 not in unread)
                equation = whole.truncated(width)
                added = self.cone(equation.literals, nodes)
                if all(self.operands[node] or node in variables for node in added):
                    kept.append(equation)
                else:
                    nodes.difference_update(added)
        return kept[::-1]

    def _append(self, operands: tuple[int, ...]) -> int:
        self.operands.append(operands)
        return 2 * len(self.operands) - 2
