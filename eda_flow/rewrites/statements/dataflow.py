"""The top module as a graph of its statements, with a rough delay for each expression."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pyslang import ast

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.parsed import Parsed, parts_of
from evoharness.eda_flow.rewrites.statements.expressions import (
    COMPARISONS,
    Expression,
    Kind,
    bare,
    mentions,
    operands_of,
    operator_of,
    signal_of,
)
from evoharness.eda_flow.rewrites.statements.signals import (
    code_in,
    has_directive,
    is_clocked,
    is_initial,
    sensitivity_list,
)

_SUMS = ("Add", "Subtract")
_OPAQUE = (
    Kind.Instance,
    Kind.InstanceArray,
    Kind.UninstantiatedDef,
    Kind.PrimitiveInstance,
    Kind.GenerateBlock,
    Kind.GenerateBlockArray,
    Kind.InterfacePort,
)


@dataclass(frozen=True, eq=False)
class Process:
    """An `always` block, an `assign`, or a net that is declared with its value."""

    owner: Node
    code: Node
    reads: frozenset[Node]
    writes: frozenset[Node]
    values: tuple[tuple[Node | None, Node], ...]
    """Each value that it assigns, with the signal if that is assigned as a whole."""
    conditions: tuple[Node, ...]
    is_clocked: bool


def processes_of(parsed: Parsed) -> list[Process]:
    """Refuses a top module in which some reads or writes would not be seen."""
    top = parsed.modules[""]
    members, text = list(top.symbol), parsed.code[slice(*parsed.span(top.symbol.definition.syntax))]
    if has_directive(text) or any(member.kind in _OPAQUE for member in members):
        raise NotApplicable("the top module has an instance, a `generate` block or an `ifdef")
    signals = set(top.signals().values())
    functions = [member for member in members if member.kind == Kind.Subroutine]
    if any(name.symbol in signals for function in functions for name in mentions(function)):
        raise NotApplicable("a function or a task uses the module's signals")
    found = [_process(owner, code) for owner, code in code_in(top) if not is_initial(owner)]
    if any(sensitivity_list(process.owner) for process in found):
        raise NotApplicable("a combinational block lists the signals that it reads")
    return found


def downstream(start: Iterable[Process], processes: list[Process]) -> set[Process]:
    """These, and all that they affect."""
    return _closure(start, processes, lambda known, other: bool(known.writes & other.reads))


def upstream(start: Iterable[Process], processes: list[Process]) -> set[Process]:
    """These, and all that affect them."""
    return _closure(start, processes, lambda known, other: bool(known.reads & other.writes))


class Arrivals:
    """When values settle after the clock, in gate levels. Those in `registered` are there at 0."""

    def __init__(self, processes: list[Process], registered: Iterable[Node] = ()) -> None:
        self._drivers = {s: p for p in processes if not p.is_clocked for s in p.writes}
        self._counters = {s for p in processes for s in counters_of(p.code)}
        self._known: dict[Node, float] = dict.fromkeys(registered, 0.0)

    def times(self) -> set[float]:
        """Every arrival that has been computed so far."""
        return set(self._known.values())

    def of_process(self, process: Process) -> float:
        if process not in self._known:
            self._known[process] = 0.0  # for a block that reads its own variables
            inputs = [*(value for _, value in process.values), *process.conditions]
            # The first condition of a clocked block is its reset or its enable.
            is_choice = len(process.conditions) > process.is_clocked
            choice = math.log2(len(inputs)) + 1 if is_choice else 0
            # A loop has an unknown number of turns, of which at least two follow each other.
            turns = 2 if counters_of(process.code) and not process.is_clocked else 1
            self._known[process] = turns * max(map(self.of, inputs), default=0) + choice
        return self._known[process]

    def of(self, expression: Node) -> float:
        if expression in self._known:
            return self._known[expression]
        if signal := signal_of(expression):
            return self.of_process(self._drivers[signal]) if signal in self._drivers else 0
        if self._is_constant(expression):
            return 0
        arrival = max(map(self.of, operands_of(expression))) + self._delay(expression)
        return self._known.setdefault(expression, arrival)

    def _is_constant(self, expression: Node) -> bool:
        return all(name.symbol in self._counters for name in mentions(expression))

    def _delay(self, expression: Node) -> float:
        operator, operands = operator_of(expression), operands_of(expression)
        levels = math.log2(max(2, *(operand.type.bitWidth for operand in operands)))
        if operator in _SUMS:
            # A sum of sums or products only adds a row to their compressor tree.
            merged = [o for o in operands if operator_of(o) in (*_SUMS, "Multiply") and self.of(o)]
            return 2 if merged else levels + 4
        if operator in ("Multiply", "Divide", "Mod"):
            return 3 * levels + 4
        if "Shift" in operator or expression.kind == Expression.ElementSelect:
            return 0 if self._is_constant(operands[-1]) else levels + 1
        if operator in COMPARISONS or (operator and is_one_bit(expression)):
            return levels + 1
        return 1 if operator or expression.kind == Expression.ConditionalOp else 0


def is_one_bit(expression: Node) -> bool:
    """Whether it is a comparison, a reduction or a logical operator."""
    operator = operator_of(expression)
    is_unary = expression.kind == Expression.UnaryOp
    is_reduction = is_unary and operator.startswith("Bitwise") and operator != "BitwiseNot"
    return is_reduction or operator in (*COMPARISONS, "LogicalAnd", "LogicalOr", "LogicalNot")


def _process(owner: Node, code: Node) -> Process:
    assignments = find(code, Expression.Assignment)
    values = [(None if a.isCompound else signal_of(a.left), bare(a.right)) for a in assignments]
    writes = {part.getSymbolReference() for a in assignments for part in parts_of(a.left)}
    if owner.kind == Kind.Net:
        values, writes = [(owner, bare(code))], {owner}
    conditions = [c.expr for s in find(code, ast.StatementKind.Conditional) for c in s.conditions]
    conditions += [case.expr for case in find(code, ast.StatementKind.Case)]
    reads = frozenset(name.symbol for name in mentions(code))
    tested = tuple(map(bare, conditions))
    counters = counters_of(code)
    values = [(target, value) for target, value in values if target not in counters]
    return Process(
        owner,
        code,
        reads - counters,
        frozenset(writes) - counters,
        tuple(values),
        tested,
        is_clocked(owner),
    )


def counters_of(code: Node) -> frozenset[Node]:
    """The variables of its `for` loops."""
    steps = (step for loop in find(code, ast.StatementKind.ForLoop) for step in loop.steps)
    return frozenset(name.symbol for step in steps for name in mentions(step)[:1])


def _closure(
    start: Iterable[Process], processes: list[Process], joins: Callable[[Process, Process], bool]
) -> set[Process]:
    found, waiting = set[Process](), list(start)
    while waiting:
        if (known := waiting.pop()) not in found:
            found.add(known)
            waiting += [other for other in processes if joins(known, other)]
    return found
