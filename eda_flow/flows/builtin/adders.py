"""Takes full and half adders out of the logic, to become cells of their own.

OpenROAD-flow-scripts does so before ABC runs. Those cells are small but slow, and ABC cannot
optimise through them, so a flow that left them in would rank arithmetic differently.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from evoharness.eda_flow.logic.aig import FALSE, Aig
from evoharness.eda_flow.logic.simulator import signatures
from evoharness.eda_flow.logic.walks import cone

_Operands = dict[int, tuple[int, int]]
"""What each gate reads, the higher literal first, by its own plain (even) literal."""
_TABLES = (0xAA, 0xCC, 0xF0)
_MAJORITY = 0xE8
_MOST_LOOKALIKES = 16


@dataclass(frozen=True)
class Adder:
    inputs: tuple[int, ...]
    """Three literals, or two for a half adder."""
    carry: int
    sum: int


def cut_adders(
    aig: Aig, roots: Sequence[int], *, full: bool = True, half: bool = True
) -> tuple[Aig, list[Adder], list[int]]:
    """A graph with each adder's outputs as further inputs; the adders; the roots in that graph.

    The variables of `aig` must come before its gates.
    """
    operands = {2 * node: (pair[1], pair[0]) for node, pair in enumerate(aig.operands) if pair}
    first_gate = len(aig) - len(operands)
    xors = dict(_xors(operands))
    adders: dict[int, Adder] = {}
    if full:
        _claim(adders, _full_adders(aig, operands, xors))
    if half:
        _claim(adders, _half_adders(aig, operands, xors, _readers(operands, adders, roots)))

    live = _readers(operands, adders, roots)
    used = list(dict.fromkeys(adder for literal, adder in adders.items() if literal in live))
    cut = Aig()
    cut.variables(first_gate - 1 + 2 * len(used))
    moved = {2 * node: 2 * node for node in range(first_gate)}
    for index, adder in enumerate(used):
        for node, literal in enumerate((adder.carry, adder.sum), first_gate + 2 * index):
            if adders[literal & ~1] is adder:
                moved[literal & ~1] = (2 * node) ^ (literal & 1)

    def move(literal: int) -> int:
        return moved[literal & ~1] ^ (literal & 1)

    for literal, (a, b) in operands.items():
        if literal in live and literal not in moved:
            moved[literal] = cut.and_(move(a), move(b))
    cells = [
        Adder(tuple(map(move, adder.inputs)), 2 * node, 2 * node + 2)
        for node, adder in zip(itertools.count(first_gate, 2), used)
    ]
    return cut, cells, [move(root) for root in roots]


def _claim(adders: dict[int, Adder], found: Iterable[Adder]) -> None:
    for adder in found:
        if adder.carry & ~1 not in adders:
            adders[adder.carry & ~1] = adder
            adders.setdefault(adder.sum & ~1, adder)


def _xors(operands: _Operands) -> Iterator[tuple[int, tuple[int, int]]]:
    """The gates that are the exclusive or of two literals."""
    for literal, (left, right) in operands.items():
        if left & right & 1 and left - 1 in operands and right - 1 in operands:
            a, b = operands[left - 1]
            if operands[right - 1] == (a ^ 1, b ^ 1):
                yield literal, (a, b)


def _full_adders(aig: Aig, operands: _Operands, xors: _Operands) -> Iterator[Adder]:
    """Wherever three signals have both an exclusive or and a majority."""
    values = signatures(aig, range(2 * len(aig)))
    by_value = defaultdict(list)
    for gate in operands:
        by_value[values[gate]].append(gate)
        by_value[values[gate + 1]].append(gate + 1)
    for total, pair in xors.items():
        for inner, c in (pair, pair[::-1]):
            if inner & ~1 not in xors:
                continue
            for a, b in itertools.product(*((bit, bit ^ 1) for bit in xors[inner & ~1])):
                majority = values[a] & values[b] | values[c] & (values[a] | values[b])
                # Random patterns only suggest; the truth table decides.
                for carry in by_value.get(majority, ())[:_MOST_LOOKALIKES]:
                    if _table(carry, (a, b, c), operands) != _MAJORITY:
                        continue
                    inverted = values[total] != values[a] ^ values[b] ^ values[c]
                    flip = (a & 1) + (b & 1) + (c & 1) >= 2
                    inputs = tuple(sorted(bit ^ flip for bit in (a, b, c)))
                    yield Adder(inputs, carry ^ flip, total ^ inverted ^ flip)


def _table(root: int, leaves: Sequence[int], operands: _Operands) -> int | None:
    """The root's truth table over three literals, if a few gates on those alone compute it."""
    tables = {leaf & ~1: t ^ 0xFF * (leaf & 1) for leaf, t in zip(leaves, _TABLES, strict=True)}

    def table(literal: int, depth: int) -> int | None:
        plain = literal & ~1
        if plain not in tables:
            if depth == 0 or plain not in operands:
                return None
            left, right = operands[plain]
            if (b := table(right, depth - 1)) is None or (a := table(left, depth - 1)) is None:
                return None
            tables[plain] = a & b
        return tables[plain] ^ 0xFF * (literal & 1)

    return None if root & ~1 in tables else table(root, 5)


def _half_adders(
    aig: Aig, operands: _Operands, xors: _Operands, readers: Counter[int]
) -> Iterator[Adder]:
    """Wherever two signals have an exclusive or, and an and that is not merely part of it."""
    for total, (a, b) in xors.items():
        if total not in readers:
            continue
        for flip_a, flip_b in itertools.product((0, 1), repeat=2):
            inputs = (a ^ flip_a, b ^ flip_b)
            carry = aig.literals.get(inputs[::-1], FALSE)
            if carry and readers[carry] > (carry + 1 in operands[total]):
                yield Adder(inputs, carry, total ^ flip_a ^ flip_b)


def _readers(operands: _Operands, adders: dict[int, Adder], roots: Sequence[int]) -> Counter[int]:
    """How often each plain literal is read, by the roots and by what they depend on."""

    def reads(plain: int) -> list[int]:
        literals = adders[plain].inputs if plain in adders else operands.get(plain, ())
        return [literal & ~1 for literal in literals]

    ends = [root & ~1 for root in roots]
    return Counter(itertools.chain(ends, *map(reads, cone(ends, reads))))
