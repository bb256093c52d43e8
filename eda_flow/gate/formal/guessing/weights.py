"""Finds a word of the baseline as a weighted sum of a candidate's registers, as in carry-save form.

The lowest bit of a sum is the exclusive or of its terms in that column, which Gaussian elimination
finds. With those terms subtracted, the same goes for the next column.
"""

import functools
import operator
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from evoharness.eda_flow.gate.formal.comparison import Comparison, Match, Signal
from evoharness.eda_flow.gate.formal.guessing.sample import Sample
from evoharness.eda_flow.logic.aig import TRUE, FrozenAig
from evoharness.eda_flow.logic.resets import HELD

_MAX_TERMS = 3000


class SumFinder:
    def __init__(self, comparison: Comparison, sample: Sample) -> None:
        self._comparison, self._sample = comparison, sample
        self._shifts = list(sample.shifts)
        """The last that served comes first, as a design's accumulators tend to be alike."""

    def find(self, word: Sequence[int]) -> Match | None:
        """In one cycle of the candidate if that will do; else in several, as when it is skewed."""
        literals = self._candidates(word)
        for shifts in [*([shift] for shift in self._shifts), self._shifts]:
            terms = [Signal(n, 1, shift) for group in literals for shift in shifts for n in group]
            if len(terms) < _MAX_TERMS and (weights := self._fit(word, terms)):
                self._shifts.sort(key=lambda shift: shift not in shifts)
                return Match(tuple(word), self._extended(weights, len(word)))
        return None

    def _candidates(self, word: Sequence[int]) -> tuple[list[int], list[int]]:
        """Registers that read no input but the word's: those in loops, and those before one."""
        old, new = self._inputs_read
        read = functools.reduce(operator.or_, (old[register] for register in word))
        circuit, loops = self._comparison.new.circuit, self._comparison.new_loops
        fitting = [index for index, mask in enumerate(new) if not mask & ~read]
        before = [i for i in fitting if i not in loops and self._feeds_a_loop >> i & 1]
        return [circuit.register(i) for i in fitting if i in loops], list(
            map(circuit.register, before)
        )

    def _fit(self, word: Sequence[int], terms: Sequence[Signal]) -> Counter[Signal]:
        sample = self._sample
        terms = [Signal(TRUE), *terms]
        vectors = [sample.ALL_ONES, *(sample.new_bits(t.literal, t.shift) for t in terms[1:])]
        basis: dict[int, tuple[int, int]] = {}

        def reduced(vector: int, made_of: int) -> tuple[int, int]:
            while (known := basis.get(vector.bit_length())) is not None:
                vector, made_of = vector ^ known[0], made_of ^ known[1]
            return vector, made_of

        for index, vector in enumerate(vectors):
            if (row := reduced(vector, 1 << index))[0]:
                basis[row[0].bit_length()] = row
        rest, weights = [sample.old_bits(register) for register in word], Counter[Signal]()
        for column in range(len(word)):
            left, made_of = reduced(rest[column], 0)
            if left:
                return Counter()
            for index in (i for i in range(made_of.bit_length()) if made_of >> i & 1):
                weights[terms[index]] += 1 << column
                borrow = vectors[index]
                for higher in range(column, len(word)):
                    rest[higher], borrow = rest[higher] ^ borrow, borrow & ~rest[higher]
        return weights

    def _extended(self, weights: Counter[Signal], width: int) -> tuple[Signal, ...]:
        """Bits of a vector that were never high get weights that continue their neighbours'."""
        new = self._comparison.new
        signals = [signal._replace(weight=weight) for signal, weight in weights.items()]
        found = {signal.literal: signal for signal in signals}
        for indices in new.words().values():
            literals = list(map(new.circuit.register, indices))
            known = [(i, found[literal]) for i, literal in enumerate(literals) if literal in found]
            if not known:
                continue
            (low, first), (high, last) = known[0], known[-1]
            stride = (
                (last.weight.bit_length() - first.weight.bit_length()) // (high - low)
                if high > low
                else 1
            )
            for i, literal in enumerate(literals):
                if literal not in found and not self._sample.new_bits(literal, 0):
                    near, signal = min(known, key=lambda pair: abs(pair[0] - i))
                    places = stride * (i - near)
                    weight = signal.weight << places if places > 0 else signal.weight >> -places
                    signals.append(Signal(literal, weight, signal.shift))
        return tuple(signal for signal in signals if signal.weight % (1 << width))

    @cached_property
    def _inputs_read(self) -> tuple[list[int], list[int]]:
        return _inputs_read(self._comparison.old.circuit), _inputs_read(
            self._comparison.new.circuit
        )

    @cached_property
    def _feeds_a_loop(self) -> int:
        circuit = self._comparison.new.circuit
        return circuit.loops()[0] >> circuit.inputs


def _inputs_read(circuit: FrozenAig) -> list[int]:
    """For each register, a mask of the data inputs that reach it in any number of cycles."""
    data = circuit.inputs - circuit.undefined + HELD
    read = [0] * len(circuit.next_state)
    while True:
        masks = [0, *(1 << bit for bit in range(data)), *[0] * (circuit.inputs - data), *read]
        for a, b in circuit.gates:
            masks.append(masks[a >> 1] | masks[b >> 1])
        if (after := [masks[literal >> 1] for literal in circuit.next_state]) == read:
            return read
        read = after
