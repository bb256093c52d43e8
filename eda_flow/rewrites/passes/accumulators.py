"""Finds registers that add to themselves, and takes all the logic it can out of their loops."""

import functools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.logic.certificate import Part, Relation
from evoharness.eda_flow.logic.linear import Linear, terms_of
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, Register, Word
from evoharness.eda_flow.rewrites.passes.move import PIPELINED, Move, Trait

MIN_WIDTH = 4

HOIST_ENABLES = Move(
    "hoist_enables",
    "loop_restructure",
    "Take enables, loads and other terms out of accumulator loops, into earlier stages",
    "accumulators",
    needs=(Trait.ACCUMULATORS,),
    cures=("loop",),
    brings=PIPELINED,
)
CARRY_SAVE = Move(
    "carry_save",
    "loop_restructure",
    "Keep accumulators as sums and carries, and add the two after the read multiplexer",
    "accumulators",
    needs=(Trait.ACCUMULATORS, Trait.LATENCY),
    cures=("loop", "arithmetic", "deep"),
    brings=(*PIPELINED, "pipeline_reset"),
)
SEGMENT_ACCUMULATORS = Move(
    "segment_accumulators",
    "loop_restructure",
    "Save an accumulator's carry after every four bits: fewer registers than carry-save",
    "accumulators",
    needs=(Trait.ACCUMULATORS, Trait.LATENCY),
    brings=(*PIPELINED, "pipeline_reset"),
    long_shot=True,
)
_SEGMENT_BITS = {CARRY_SAVE: 1, SEGMENT_ACCUMULATORS: 4}


@dataclass(frozen=True)
class Update:
    """The next value of a register q, as `alive ? (keep ? q : 0) + addend : 0`."""

    alive: int
    keep: int
    addend: Word


class _Rows(NamedTuple):
    """A value held as two words that are still to be added."""

    sums: Word
    carries: Word


def find_accumulators(circuit: Circuit) -> dict[Word, Update]:
    """Those whose own value does not steer them: in the others the loop would stay as long."""
    words: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for node, register in circuit.registers.items():
        if (name := circuit.names.get(node)) and name.bit is not None and not register.protected:
            words[name.word].append((name.bit, 2 * node))
    found = {}
    readers = circuit.readers()
    for bits in words.values():
        q = tuple(signal for _, signal in sorted(bits))
        if len(q) >= MIN_WIDTH:
            analysis = _Analysis(circuit, q, readers)
            update = analysis.update(tuple(circuit.registers[signal >> 1].d for signal in q))
            steering = (update.alive, update.keep, *update.addend)
            if analysis.adds and not circuit.depends(steering, q):
                found[q] = update
    return found


def restructure_accumulators(circuit: Circuit, move: Move) -> Circuit:
    """Leave only the addition in each loop, and save its carry after every few bits."""
    segment_bits = _SEGMENT_BITS.get(move)
    saved: dict[int, tuple[_Rows, int]] = {}
    for q, update in find_accumulators(circuit).items():
        if segment_bits is None or segment_bits >= len(q):
            _close_loop(circuit, _Rows(q, (FALSE,) * len(q)), update, len(q))
            continue
        rows = _split_registers(circuit, q, segment_bits)
        _close_loop(circuit, rows, update, segment_bits)
        _relate(circuit, q, rows)
        saved |= {signal: (rows, i) for i, signal in enumerate(q)}
    _select_before_adding(circuit, saved)

    @functools.cache
    def resolved(rows: _Rows) -> Word:
        return circuit.sum(Linear.of(terms_of(rows.sums) + terms_of(rows.carries), len(rows.sums)))

    return circuit.rebuilt(replaced={s >> 1: resolved(rows)[i] for s, (rows, i) in saved.items()})


def _split_registers(circuit: Circuit, q: Word, segment_bits: int) -> _Rows:
    sums, carries = [], []
    for i, signal in enumerate(q):
        register, word = circuit.registers[signal >> 1], circuit.names[signal >> 1].word
        sums.append(circuit.register(register, Name(f"{word}_sum", i)))
        carry = Register(FALSE, register.reset and False, initial=register.initial and False)
        name = Name(f"{word}_carry", i // segment_bits)
        carries.append(circuit.register(carry, name) if i and not i % segment_bits else FALSE)
    return _Rows(tuple(sums), tuple(carries))


def _relate(circuit: Circuit, q: Word, rows: _Rows) -> None:
    """For the certificate: the old word is the sum of the two rows."""
    old = {relation.parts[0].signal: relation for relation in circuit.relations}
    if all(signal in old for signal in q):
        terms = terms_of(rows.sums) + terms_of(rows.carries)
        registers = tuple(old.pop(signal).registers[0] for signal in q)
        circuit.relations = [
            *old.values(),
            Relation(registers, tuple(Part(*t) for t in terms if t[0])),
        ]


def _close_loop(circuit: Circuit, rows: _Rows, update: Update, segment_bits: int) -> None:
    for low in range(0, len(rows.sums), segment_bits):
        high = low + segment_bits
        held = terms_of(rows.sums[low:high]) + terms_of(rows.carries[low:high])
        terms = [(circuit.and_(update.keep, signal), weight) for signal, weight in held]
        targets = rows.sums[low:high] + rows.carries[high : high + 1]
        total = circuit.sum(Linear.of(terms + terms_of(update.addend[low:high]), len(targets)))
        for q, d in zip(targets, total, strict=True):
            circuit.connect(q, circuit.and_(update.alive, d))


def _select_before_adding(circuit: Circuit, saved: dict[int, tuple[_Rows, int]]) -> None:
    """A multiplexer of saved values picks both rows, so one adder serves all that it reads."""

    @functools.cache
    def selected(selects: Word, sources: tuple[_Rows | None, ...]) -> _Rows:
        zero = (FALSE,) * min(len(rows.sums) for rows in sources if rows)
        sums, carries = (
            tuple(circuit.select(selects, column) for column in zip(*words, strict=False))
            for words in zip(*(rows or (zero, zero) for rows in sources), strict=True)
        )
        return _Rows(sums, carries)

    for node in circuit.live():
        selects, values = circuit.choices(2 * node)
        bits = [saved[value][1] for value in values if value in saved]
        if len(bits) > 1 and len(set(bits)) == 1 and len(bits) + values.count(FALSE) == len(values):
            sources = tuple(saved[value][0] if value else None for value in values)
            saved[2 * node] = selected(selects, sources), bits[0]


class _Analysis:
    """Follows one register through the multiplexers and sums that lead back to it."""

    def __init__(self, circuit: Circuit, q: Word, readers: Mapping[int, list[int]]) -> None:
        self.circuit, self.q = circuit, q
        self.adds = False
        self._updates: dict[Word, Update] = {}
        self._carrying = {signal: i for i, signal in enumerate(q)}
        """The signals that may hold a bit of the register, or of a sum with it, and which bit."""
        pending = list(q)
        for signal in pending:
            i = self._carrying[signal]
            for node in sorted(readers[signal >> 1]):
                if node in circuit.sums:
                    onward = [2 * bit for bit in readers[node] if circuit.columns[bit] == i]
                else:
                    onward = [2 * node] if signal in circuit.choices(2 * node)[1] else []
                fresh = {new: i for new in onward if new not in self._carrying}
                pending += fresh
                self._carrying |= fresh

    def update(self, word: Word) -> Update:
        if word not in self._updates:
            found = None
            if word == self.q:
                found = Update(TRUE, TRUE, (FALSE,) * len(word))
            elif all(self._carrying.get(signal) == i for i, signal in enumerate(word)):
                found = self._of_select(word) or self._of_sum(word)
            self._updates[word] = found or Update(TRUE if any(word) else FALSE, FALSE, word)
        return self._updates[word]

    def _of_select(self, word: Word) -> Update | None:
        circuit = self.circuit
        choices = [circuit.choices(signal) for signal in word]
        selects = choices[0][0]
        if not selects or any(others != selects for others, _ in choices):
            return None
        updates = [self.update(branch) for branch in zip(*(v for _, v in choices), strict=True)]
        alive = circuit.select(selects, [update.alive for update in updates])
        # A branch that gives zero is masked by `alive`, so it may borrow any other's addition.
        live = [update for update in updates if update.alive != FALSE]
        if len(live) == 1:
            return replace(live[0], alive=alive)
        keeps = [(update if update.alive != FALSE else live[0]).keep for update in updates]
        columns = zip(*(update.addend for update in updates), strict=True)
        addend = tuple(circuit.select(selects, column) for column in columns)
        return Update(alive, circuit.select(selects, keeps), addend)

    def _of_sum(self, word: Word) -> Update | None:
        circuit, width = self.circuit, len(word)
        first = circuit.sum_of(word[0])
        if first is None or circuit.sum(circuit.sums[first[0]])[:width] != word:
            return None
        total = Linear.of(circuit.sums[first[0]].terms, width)
        held = {
            i: s for s, w in total.terms if (i := self._carrying.get(s, -1)) >= 0 and w == 1 << i
        }
        if len(held) < width:
            return None
        operand = tuple(held[i] for i in range(width))
        inner = self.update(operand)
        self.adds = True
        masked = [circuit.and_(inner.alive, signal) for signal in inner.addend]
        addend = Linear.of(total.terms + terms_of(operand, -1) + terms_of(masked), width)
        return Update(TRUE, circuit.and_(inner.alive, inner.keep), circuit.sum(addend))
