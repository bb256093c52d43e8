"""Finds sums that a circuit computes twice, in different ways, and proves them equal by algebra."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from evoharness.eda_flow.gate.formal.combinational.polynomials import Algebra
from evoharness.eda_flow.gate.formal.combinational.solver import sweep
from evoharness.eda_flow.logic.aig import FALSE, Equation, FrozenAig
from evoharness.eda_flow.logic.linear import terms_of
from evoharness.eda_flow.logic.walks import cone

Pair = tuple[int, int]
"""Two literals that are always equal."""

_MONOMIALS_PER_TERM = 6
_LEAST_BITS = 4
_FAILURES = 4
"""After this many words in a row have resisted, the rest are left to the SAT solver."""


def has_hard_sums(circuit: FrozenAig) -> bool:
    """Whether any has many rows, or adds the result of another. SAT alone does well on the rest."""
    wide = [equation for equation in circuit.equations if len(equation.bits) >= _LEAST_BITS]
    results = {node for equation in wide for node in equation.results}
    return any(_is_tall(e) or any(n >> 1 in results for n, _ in e.terms) for e in wide)


class Sums:
    def __init__(self, circuit: FrozenAig, values: Sequence[int]) -> None:
        """`values` are those of each literal under random inputs."""
        self._circuit, self._values = circuit, values
        self._equations = sorted(circuit.equations, key=lambda equation: max(equation.bits))
        self._alike = defaultdict[int, list[int]](list)
        for literal, value in enumerate(values):
            self._alike[value].append(literal)
        self._bits = {node for equation in self._equations for node in equation.results}
        self._after_a_sum = [False] * circuit.first_gate
        for node, (a, b) in enumerate(circuit.gates, circuit.first_gate):
            after = self._after_a_sum[a >> 1] or self._after_a_sum[b >> 1]
            self._after_a_sum.append(after or node in self._bits)

    def equal_operands(self) -> list[Pair]:
        """Algebra needs both sides of a sum on the same nodes, so the SAT solver joins them."""
        inner = {node for equation in self._equations for node in self._inside(equation)}
        operands: set[int] = set()
        for equation in self._equations:
            nodes = {literal >> 1 for literal, _ in equation.terms}
            if _is_tall(equation) or not nodes.isdisjoint(self._bits):
                operands |= nodes | {other for node in nodes for other in self._operands(node)}
        classes = [
            [
                n
                for n in self._alike[self._values[2 * node]]
                if n >> 1 not in inner or n >> 1 in operands
            ]
            for node in operands - {n >> 1 for e in self._equations if _is_tall(e) for n in e.bits}
        ]
        literals = sorted(
            {literal for members in classes if len(members) > 1 for literal in members}
        )
        first: dict[int, int] = {}
        swept = zip(literals, sweep(self._circuit, literals), strict=False)
        return [(first[same], n) for n, same in swept if first.setdefault(same, n) != n]

    def equal_words(self, limit: int) -> list[Pair]:
        """`limit` is on the size of a polynomial, beyond what the largest sum needs."""
        algebra, failures = Algebra(self._circuit), 0
        limit += _MONOMIALS_PER_TERM * max(len(equation.terms) for equation in self._equations)
        pairs: list[Pair] = []
        tried: set[frozenset[Pair]] = set()
        for ours, theirs in self._lookalikes():
            differing = [(min(p), max(p)) for p in zip(ours, theirs, strict=True) if p[0] != p[1]]
            if len(ours) < _LEAST_BITS or not differing or frozenset(differing) in tried:
                continue
            tried.add(frozenset(differing))
            if algebra.is_zero(terms_of(ours) + terms_of(theirs, -1), len(ours), limit):
                pairs, failures = pairs + differing, 0
            elif (failures := failures + 1) == _FAILURES:
                break
        return pairs

    def _lookalikes(self) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
        """The bits of each sum, with other signals of the same values: a sum's if possible."""
        values = self._values
        by_start = defaultdict[tuple[int, ...], list[Sequence[int]]](list)
        for bits in dict.fromkeys(equation.bits for equation in self._equations):
            by_start[tuple(values[bit] for bit in bits[:2])].append(bits)
        for equation in self._equations:
            bits = equation.bits
            twins = [
                other
                for other in by_start[tuple(values[bit] for bit in bits[:2])]
                if all(values[a] == values[b] for a, b in zip(bits, other, strict=False))
                and any(a != b for a, b in zip(bits, other, strict=False))
            ]
            if twins:
                twin = max(twins, key=len)[: len(bits)]
                padded = ([*twin, *[top] * (len(bits) - len(twin))] for top in (twin[-1], FALSE))
                same = (word for word in padded if values[word[-1]] == values[bits[-1]])
                word = next(same, twin)
                yield bits[: len(word)], word
            else:
                word = self._scattered(equation)
                others = set(word) - set(bits)
                if _is_tall(equation) or any(self._after_a_sum[bit >> 1] for bit in others):
                    yield bits[: len(word)], word

    def _scattered(self, equation: Equation) -> list[int]:
        """For each bit a signal from outside the sum, as far up as there are any.

        The lowest bits may have none because both sides already share them.
        """
        inside, word = set(self._inside(equation)), list[int]()
        for bit in equation.bits:
            others = [
                n for n in self._alike[self._values[bit]] if n != bit and n >> 1 not in inside
            ]
            if not others and word != list(equation.bits[: len(word)]):
                break
            word.append(others[0] if others and bit >> 1 in inside else bit)
        return word

    def _inside(self, equation: Equation) -> list[int]:
        terms = {literal >> 1 for literal, _ in equation.terms}
        return cone([bit >> 1 for bit in equation.bits], self._operands, terms | {0})

    def _operands(self, node: int) -> list[int]:
        first = self._circuit.first_gate
        return [n >> 1 for n in self._circuit.gates[node - first]] if node >= first else []


def _is_tall(equation: Equation) -> bool:
    """Whether it adds more than two rows and a carry, which a SAT solver could soon not follow."""
    heights: Counter[int] = Counter()
    for literal, weight in equation.terms:
        heights[abs(weight).bit_length()] += abs(weight).bit_count() * (literal > 1)
    return max(heights.values(), default=0) > 3
