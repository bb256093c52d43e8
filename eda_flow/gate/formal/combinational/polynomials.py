"""Shows that a weighted sum of signals is always zero, by backward rewriting.

The sum is a polynomial in the circuit's nodes. Its latest node is replaced by what that computes,
again and again, until nothing is left. Trees of full adders and of exclusive ors cancel as they go.
Prefix adders do not, so an adder whose equation is known is replaced as a whole.
"""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from evoharness.eda_flow.logic.aig import TRUE, Equation, FrozenAig, Term
from evoharness.eda_flow.logic.linear import terms_of

Monomial = tuple[int, ...]
"""A product of nodes, the latest first."""
_Terms = dict[Monomial, int]

_EFFORT_PER_MONOMIAL = 50


class _Identity(NamedTuple):
    """An equation as a sum that is zero: outright if `exact`, else modulo 2 ** `width`."""

    weights: Counter[int]
    bits: list[int]
    width: int
    exact: bool


class Algebra:
    """Its polynomials know a node by its rank: its place in the order of rewriting."""

    def __init__(self, circuit: FrozenAig) -> None:
        self._gates, self._first = circuit.gates, circuit.first_gate
        self._nodes = self._in_order()
        self._ranks = {node: rank for rank, node in enumerate(self._nodes)}
        self._equations = defaultdict[int, list[_Identity]](list)
        for equation in circuit.equations:
            identity = _identity(equation.renamed(self._ranked))
            # The lowest bits are simple gates, which other logic may happen to share.
            for rank in identity.bits[2:]:
                self._equations[rank].append(identity)

    def is_zero(self, terms: Iterable[Term], width: int, limit: int) -> bool:
        """Modulo 2 ** `width`. False also if it grows past `limit` monomials."""
        polynomial = _Polynomial(width)
        for first, weight in _by_node((self._ranked(n), w) for n, w in terms).items():
            polynomial.add((first,) if first else (), weight)
        effort = _EFFORT_PER_MONOMIAL * limit
        while (rank := polynomial.latest()) is not None:
            effort -= len(polynomial.led_by[rank])
            if self._nodes[rank] < self._first or polynomial.size > limit or effort < 0:
                return False
            if not any(polynomial.apply(known, rank) for known in self._equations.get(rank, ())):
                polynomial.substitute(rank, self._expansion(self._nodes[rank]))
        return True

    def _ranked(self, literal: int) -> int:
        return 2 * self._ranks[literal >> 1] + (literal & 1)

    def _in_order(self) -> list[int]:
        """A full adder's terms cancel only if all its gates are rewritten before any of its inputs.

        So a gate on two of the inputs moves up to just after the third.
        """
        gates, first = self._gates, self._first
        keys = [(node, 0) for node in range(first + len(gates))]
        xors: dict[int, tuple[int, int]] = {}
        on_pair = defaultdict[tuple[int, int], list[int]](list)
        for node, (a, b) in enumerate(gates, first):
            pair = (min(a, b) >> 1, max(a, b) >> 1)
            if a & b & 1 and pair[0] >= first:
                (p, q), others = gates[pair[0] - first], gates[pair[1] - first]
                if p ^ 1 in others and q ^ 1 in others:
                    pair = xors[node] = (min(p, q) >> 1, max(p, q) >> 1)
            on_pair[pair].append(node)
        for x, y in xors.values():
            for half, third in ((x, y), (y, x)):
                if half in xors:
                    inputs = sorted({*xors[half], third})
                    last = max(keys[node] for node in inputs)
                    for pair in itertools.combinations(inputs, 2):
                        for node in on_pair.get(pair, ()):
                            if node not in inputs:
                                keys[node] = max(
                                    keys[node], (last[0], last[1] + 1 + (node in xors))
                                )
        return sorted(range(len(keys)), key=keys.__getitem__)

    def _expansion(self, node: int) -> list[tuple[Monomial, int]]:
        a, b = self._gates[node - self._first]
        x, y = self._ranks[a >> 1], self._ranks[b >> 1]
        both = (max(x, y), min(x, y))
        if not (a | b) & 1:
            return [(both, 1)]
        if not a & b & 1:
            return [((y if a & 1 else x,), 1), (both, -1)]
        neither = [((), 1), ((x,), -1), ((y,), -1)]
        if min(a, b) >> 1 >= self._first:
            # The two halves of a multiplexer or of an exclusive or are never both high.
            (p, q), others = (self._gates[(n >> 1) - self._first] for n in (a, b))
            if p ^ 1 in others or q ^ 1 in others:
                return neither
        return [*neither, (both, 1)]


class _Polynomial:
    def __init__(self, width: int) -> None:
        self._modulus = 1 << width
        self.led_by: dict[int, _Terms] = {}
        """The monomials with their coefficients, by latest node. The constant's is 0."""
        self.size = 0
        self._heap: list[int] = []

    def latest(self) -> int | None:
        while self._heap and not self.led_by.get(-self._heap[0]):
            self.led_by.pop(-heapq.heappop(self._heap), None)
        return -self._heap[0] if self._heap else None

    def add(self, monomial: Monomial, coefficient: int) -> None:
        lead = monomial[0] if monomial else 0
        terms = self.led_by.get(lead)
        if terms is None:
            terms = self.led_by[lead] = {}
            heapq.heappush(self._heap, -lead)
        before = terms.pop(monomial, 0)
        if total := (before + coefficient) % self._modulus:
            terms[monomial] = total
        self.size += bool(total) - bool(before)

    def substitute(self, node: int, expansion: list[tuple[Monomial, int]]) -> None:
        self.size -= len(self.led_by[node])
        for monomial, coefficient in self.led_by.pop(node).items():
            rest = monomial[1:]
            for factors, sign in expansion:
                self.add(_times(rest, factors), sign * coefficient)

    def apply(self, identity: _Identity, node: int) -> bool:
        """Subtract the multiple of `identity` that removes `node`, if there is one."""
        zero, bits, width, exact = identity

        def removes(multiple: _Terms, bit: int) -> bool:
            products = {(bit, *rest): c * zero[bit] % self._modulus for rest, c in multiple.items()}
            return {m: c for m, c in products.items() if c} == self.led_by.get(bit, {})

        # Low bits tell the multiple best, but other logic may share them.
        multiples: list[_Terms] = []
        for low in bits:
            multiple = self._quotient(low, zero[low])
            if (
                multiple
                and multiple not in multiples
                and (exact or self._wraps_away(multiple, width))
            ):
                multiples.append(multiple)
        absent = [bit for bit in bits[bits.index(node) :] if not self.led_by.get(bit)]
        usable = [m for m in multiples if all(removes(m, bit) for bit in (node, *absent))]
        if not usable:
            return False
        best = max(usable, key=lambda multiple: sum(removes(multiple, bit) for bit in bits))
        for other, weight in zero.items():
            for rest, coefficient in best.items():
                self.add(_times(rest, (other,)) if other else rest, -coefficient * weight)
        return True

    def _quotient(self, node: int, weight: int) -> _Terms:
        """What `node` is multiplied by, over its weight; nothing if that does not divide."""
        half = self._modulus // 2
        terms = self.led_by.get(node, {})
        nearest = {m[1:]: (c + half) % self._modulus - half for m, c in terms.items()}
        if not weight or any(coefficient % weight for coefficient in nearest.values()):
            return {}
        return {rest: coefficient // weight for rest, coefficient in nearest.items()}

    def _wraps_away(self, multiple: _Terms, bits: int) -> bool:
        """Whether the carries that an adder of so many bits drops count for nothing here."""
        return not any((coefficient << bits) % self._modulus for coefficient in multiple.values())


def _times(a: Monomial, b: Monomial) -> Monomial:
    return tuple(sorted({*a, *b}, reverse=True)) if a and b else a or b


def _by_node(terms: Iterable[Term]) -> Counter[int]:
    """The weight of each plain node, and the constant as that of node 0."""
    weights: Counter[int] = Counter()
    for literal, weight in terms:
        weights[0] += weight * (literal & 1)
        if literal > TRUE:
            weights[literal >> 1] += -weight if literal & 1 else weight
    return weights


def _identity(equation: Equation) -> _Identity:
    weights, size = _by_node(equation.terms), 1 << len(equation.bits)
    low = weights[0] + sum(weight for node, weight in weights.items() if node and weight < 0)
    high = weights[0] + sum(weight for node, weight in weights.items() if node and weight > 0)
    exact = -size <= 2 * low and 2 * high < size if low < 0 else high < size
    zero = _by_node(terms_of(equation.bits, signed=low < 0))
    zero.subtract(weights)
    bits = list(dict.fromkeys(bit >> 1 for bit in equation.bits if bit > TRUE))
    return _Identity(zero, bits, len(equation.bits), exact)
