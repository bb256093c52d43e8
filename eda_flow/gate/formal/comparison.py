"""What one step of a proof must show, and the hints with which it is attempted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.gate.formal.undefined import Tracked, track_undefined
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.logic.cycles import looping_registers
from evoharness.eda_flow.logic.resets import Condition, clearing_times


@dataclass(frozen=True)
class Comparison:
    """`new` shows what `old` does with its inputs delayed, wherever `old` is not free to choose."""

    design: Design
    old: Machine
    new: Machine
    delays: Sequence[int]
    """Of each data bit, and then of the two kinds of reset."""
    outputs: Sequence[str]
    ignored: Sequence[Condition]
    """For each output, when it is not compared."""
    cache: Cache
    invariants: Sequence[int] = ()
    """Literals of `new` that have been proved always true."""
    thorough: bool = True
    """Whether to spend seconds on a goal that the quick methods leave open."""

    @cached_property
    def tracked(self) -> Tracked:
        return track_undefined(self.old.circuit)

    @cached_property
    def old_reads(self) -> tuple[list[int], list[int]]:
        return self.old.circuit.supports()

    @cached_property
    def old_loops(self) -> set[int]:
        return looping_registers(self.tracked.circuit)

    @cached_property
    def new_loops(self) -> set[int]:
        return looping_registers(self.new.circuit)

    @cached_property
    def cleared(self) -> dict[int, int]:
        return clearing_times(self.old.circuit, self.cache)


class Signal(NamedTuple):
    literal: int
    weight: int = 1
    shift: int = 0


class Match(NamedTuple):
    """Old registers, from the lowest bit, hold a weighted sum of new signals, shifted in time."""

    registers: tuple[int, ...]
    signals: tuple[Signal, ...]


class Hypothesis(NamedTuple):
    matches: Sequence[Match]
    cut: frozenset[int] = frozenset()
    """Further new registers that may hold anything when the induction begins."""


def holds(aig: Aig, condition: Condition, reset: Callable[[int, int], int]) -> int:
    """`reset` gives the literal of a kind of reset, so many cycles ago."""
    return aig.any_of(aig.all_of(reset(*event) for event in events) for events in condition)
