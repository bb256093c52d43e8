"""Chooses where one more pipeline stage crosses the top module.

Every process is early or late, and nothing early reads anything late. The inputs are early and the
outputs late. Whatever a late process takes from the early side gets a register.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.dataflow import (
    Arrivals,
    Process,
    downstream,
    is_one_bit,
    processes_of,
    upstream,
)
from evoharness.eda_flow.rewrites.statements.expressions import (
    MODULAR,
    Expression,
    Kind,
    depends_on_width,
    has_own_sign,
    literal_value,
    mentions,
    operands_of,
    operator_of,
    signal_of,
)
from evoharness.eda_flow.rewrites.statements.loops import CarriedLoop, Loop, carried_loop, loops_of

_MIN_GAIN = 0.15
_CUTS_TRIED = 12


@dataclass(frozen=True)
class Crossing:
    """An early expression in a late process."""

    process: Process
    expression: Node
    like: Node | None
    """The signal whose range its register takes. None for a single bit."""
    loop: Loop | None = None
    """If it has a value for each turn of a loop, and so needs an array of registers."""


@dataclass(frozen=True)
class Cut:
    crossings: list[Crossing]
    split: CarriedLoop | None = None
    """A loop that it passes through, between two turns."""


def best_cut(parsed: Parsed, end: Node) -> Cut:
    """The cut that comes nearest to halving the paths to a signal."""
    processes, design = processes_of(parsed), parsed.design
    ports = [port for port in parsed.modules[""].symbol if port.kind == Kind.Port]
    inputs = {port.internalSymbol for port in ports if port.direction.name == "In"}
    outputs = {port.internalSymbol for port in ports} - inputs
    undelayed = {design.clock, design.reset and design.reset.asynchronous and design.reset.name}
    inputs = {signal for signal in inputs if signal.name not in undelayed}
    targets = [process for process in processes if end in process.writes]
    if not targets:
        raise NotApplicable(f"no statement of the top module assigns `{end.name}`")
    late = downstream([*targets, *(p for p in processes if p.writes & outputs)], processes)
    free = upstream(targets, processes) - late
    early = upstream([process for process in free if process.is_clocked], processes)
    before = Arrivals(processes)

    def crossings(wanted: Iterable[Process], limit: float) -> list[Crossing]:
        ready = upstream(wanted, processes) | early
        others = [process for process in processes if process not in ready]
        signals = inputs.union(*(p.writes for p in ready)).difference(*(p.writes for p in others))
        side = _EarlySide(parsed, signals, before, limit)
        return [crossing for process in others for crossing in side.crossings(process)]

    def cut_at(limit: float) -> list[Crossing]:
        return crossings((p for p in free if before.of_process(p) <= limit), limit)

    def delay(cut: list[Crossing]) -> float:
        after = Arrivals(processes, (crossing.expression for crossing in cut))
        first = (before.of(crossing.expression) for crossing in cut)
        return max(*first, *map(after.of_process, targets), 0)

    whole = max(map(before.of_process, targets))
    limits = sorted(before.times(), key=lambda time: (abs(time - whole / 2), time))[:_CUTS_TRIED]
    best = min(map(cut_at, limits), key=delay)
    if best and delay(best) < (1 - _MIN_GAIN) * whole:
        return Cut(best)
    for process in sorted((p for p in processes if p in free - early), key=before.of_process)[::-1]:
        elsewhere = outputs.union(*(other.reads for other in processes if other is not process))
        if split := carried_loop(parsed, process, elsewhere):
            found = crossings(upstream([process], processes) - {process}, 0)
            moved = mentions(split.first_value)
            return Cut([crossing for crossing in found if crossing.expression not in moved], split)
    raise NotApplicable(f"no cut between statements shortens the paths to `{end.name}`")


def _loop_of(expression: Node, loops: list[Loop]) -> Loop | None:
    """The loop around an expression whose variable it reads."""
    for name in mentions(expression):
        for loop in loops:
            if name.symbol is loop.variable and name in mentions(loop.statement.body):
                return loop
    return None


@dataclass(frozen=True)
class _EarlySide:
    parsed: Parsed
    early: set[Node]
    arrivals: Arrivals
    limit: float

    def crossings(self, process: Process) -> Iterator[Crossing]:
        """The largest expressions that are ready in time, then the early names outside them."""
        roots = [*process.values, *((None, condition) for condition in process.conditions)]
        loops = loops_of(self.parsed, process)
        loops = [loop for loop in loops if literal_value(self.parsed.written(loop.start)) == 0]
        found = [
            Crossing(process, part, like, _loop_of(part, loops))
            for target, value in roots
            for part, like in self._ready_parts(value, target, loops, not depends_on_width(value))
        ]
        covered = {name for crossing in found for name in mentions(crossing.expression)}
        yield from found
        for name in mentions(process.code):
            if name.symbol in self.early and name not in covered:
                yield Crossing(process, name, name.symbol)

    def _ready_parts(
        self, expression: Node, target: Node | None, loops: list[Loop], may_split: bool
    ) -> Iterator[tuple[Node, Node | None]]:
        """`target` is the assigned signal while only its bits of the expression can matter."""
        if signal_of(expression) or not mentions(expression):
            return
        if self._is_ready(expression, _loop_of(expression, loops)):
            if is_one_bit(expression):
                yield expression, None
                return
            if target and has_own_sign(expression) == expression.type.isSigned:
                yield expression, target
                return
        is_choice = expression.kind == Expression.ConditionalOp
        keeps_target = may_split and (is_choice or operator_of(expression) in MODULAR)
        for index, operand in enumerate(operands_of(expression)):
            is_data = keeps_target and not (is_choice and index == 0)
            yield from self._ready_parts(operand, target if is_data else None, loops, may_split)

    def _is_ready(self, expression: Node, loop: Loop | None) -> bool:
        names = find(expression, Expression.NamedValue)
        names = [name for name in names if not loop or name.symbol is not loop.variable]
        constants = (Kind.Parameter, Kind.EnumValue)
        reset = self.parsed.design.reset
        return (
            all(name.symbol in self.early or name.symbol.kind in constants for name in names)
            and not (reset and any(name.symbol.name == reset.name for name in names))
            and 0 < self.arrivals.of(expression) <= self.limit
        )
