"""Guesses where a candidate keeps each of the baseline's registers. A proof checks every guess."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from evoharness.eda_flow.frontend.wiring import HINT
from evoharness.eda_flow.gate.formal.comparison import Comparison, Hypothesis, Match, Signal
from evoharness.eda_flow.gate.formal.guessing.sample import Sample
from evoharness.eda_flow.gate.formal.guessing.weights import SumFinder
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.logic.aig import FrozenAig


def guesses(reference: Reference, comparison: Comparison) -> Iterator[Hypothesis]:
    """The cheapest first. Each comes with every register that has a match, and with only loops."""
    seen: list[list[Match]] = []
    for matches in _matches(reference, comparison):
        matched = {register for match in matches for register in match.registers}
        looping = [m for m in matches if not comparison.old_loops.isdisjoint(m.registers)]
        for subset in (matches, looping) if not max(comparison.delays) else (looping, matches):
            if subset not in seen and (not seen or comparison.old_loops & matched):
                seen.append(subset)
                yield Hypothesis(subset, _read_by_gates(comparison.new.circuit, subset))


def by_name(comparison: Comparison, shift: int = 0) -> list[Match]:
    new = comparison.new
    literals = {name: new.circuit.register(index) for index, name in enumerate(new.registers)}
    return [
        Match((index,), (Signal(literals[name], 1, shift),))
        for index, name in enumerate(comparison.old.registers)
        if name in literals
    ]


def _matches(reference: Reference, comparison: Comparison) -> Iterator[list[Match]]:
    latency, named = max(comparison.delays), by_name(comparison)
    loops = {index for index in comparison.old_loops if index < len(comparison.old.registers)}
    unnamed = loops - {match.registers[0] for match in named}
    all_named = not unnamed
    # Simpler logic may no longer read a few registers, which then may hold anything.
    if 4 * len(unnamed) <= len(loops) and (not latency or not loops):
        yield named if not latency else []
    if comparison.old.registers:
        for far in (False, True) if loops else (False,):
            matches = _Matcher(comparison, Sample(reference, comparison.new, far=far)).matches(far)
            if far or loops <= {register for match in matches for register in match.registers}:
                yield matches
    if all_named and latency:
        yield from (named, by_name(comparison, -latency))


def _read_by_gates(circuit: FrozenAig, matches: Sequence[Match]) -> frozenset[int]:
    """The registers behind the matched gates, such as the two rows of a carry-save sum."""
    gates = [s.literal for m in matches for s in m.signals if s.literal >> 1 >= circuit.first_gate]
    if not gates:
        return frozenset()
    read = 0
    for mask in FrozenAig(circuit.inputs, circuit.gates, circuit.next_state, gates).supports()[0]:
        read |= mask >> circuit.inputs
    return frozenset(index for index in range(len(circuit.next_state)) if read >> index & 1)


class _Matcher:
    def __init__(self, comparison: Comparison, sample: Sample) -> None:
        self._comparison, self._sample = comparison, sample
        new = comparison.new
        self._named = {
            match.registers[0]: match.signals[0].literal for match in by_name(comparison)
        }
        self._hints = [
            w for name, w in new.hints.items() if name.rpartition(".")[2].startswith(HINT)
        ]
        self._next_bit = {
            new.circuit.register(low): new.circuit.register(high)
            for word in new.words().values()
            for low, high in itertools.pairwise(word)
        }
        self._sums = SumFinder(comparison, sample)
        wanted = set(sample.old_digests)
        self._found = defaultdict[int, list[Signal]](list)
        """The signals with each digest: registers before gates, and the least shift first."""
        for nodes in (sample.registers, sample.gates):
            for shift in sample.shifts:
                for literal, digest in sample.new_digests(nodes, shift):
                    if digest in wanted and len(self._found[digest]) < 256:
                        self._found[digest].append(Signal(literal, 1, shift))

    def matches(self, with_sums: bool) -> list[Match]:
        matches = []
        loops, first_gate = self._comparison.old_loops, self._comparison.new.circuit.first_gate
        for word in self._comparison.old.words().values():
            signals = self._hinted(word) or self._bit_by_bit(word)
            in_gates = any(s is None or s.literal >> 1 >= first_gate for s in signals)
            looping = not loops.isdisjoint(word)
            if None in signals and looping and with_sums and (total := self._sums.find(word)):
                matches.append(total)
            elif looping or not in_gates:
                pairs = zip(word, signals, strict=True)
                matches += [Match((register,), (signal,)) for register, signal in pairs if signal]
        return matches

    def _hinted(self, word: Sequence[int]) -> list[Signal | None]:
        for hint in self._hints:
            for shift in self._sample.shifts:
                signals = [Signal(literal, 1, shift) for literal in hint[: len(word)]]
                if len(signals) == len(word) and all(map(self._fits, word, signals)):
                    return list(signals)
        return []

    def _bit_by_bit(self, word: Sequence[int]) -> list[Signal | None]:
        """High bits that never moved, or that copy the sign, go by their names and neighbours."""
        signals: list[Signal | None] = []
        sample, last = self._sample, None
        for register in word:
            shifts = [last.shift, *sample.shifts] if last else sample.shifts
            options = [
                Signal(self._named[register], 1, s) for s in shifts if register in self._named
            ]
            if last and last.literal in self._next_bit:
                options.append(last._replace(literal=self._next_bit[last.literal]))
            digest = sample.old_digests[register]
            if digest not in sample.constants:
                found = self._found[digest]
                options += [signal for signal in found if signal not in signals] + found
            elif register in self._comparison.cleared:
                options.append(Signal(sample.constants.index(digest)))
            signal = next((option for option in options if self._fits(register, option)), None)
            signals.append(signal)
            last = signal or last
        return signals

    def _fits(self, register: int, signal: Signal) -> bool:
        return self._sample.old_digests[register] == self._sample.digest(signal)
