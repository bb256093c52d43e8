"""Finds the place in an `always` block where a statement has the last word."""

import re

from pyslang import syntax

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.frontend.verilog import RESET_NAME
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.edits import Edits
from evoharness.eda_flow.rewrites.source.parsed import Parsed

Syntax = syntax.SyntaxKind


def edges_of(block: Node) -> list[Node]:
    """The events with an edge that the syntax of an `always` block waits on."""
    if block.statement.kind != Syntax.TimingControlStatement:
        return []
    events = find(block.statement.timingControl, Syntax.SignalEventExpression)
    return [event for event in events if event.edge]


def body_of(parsed: Parsed, block: Node) -> Node:
    """The statement that runs when no reset is active, whether that is asynchronous or not."""
    statement = clocked_part(block)
    test = _alone(statement)
    if (
        len(edges_of(block)) == 1
        and _tests_reset(parsed, test)
        and test.elseClause
        and _is_flat(test)
    ):
        return test.elseClause.clause
    return statement


def clocked_part(block: Node) -> Node:
    """The statement that runs when no asynchronous reset is active."""
    statement, edges = block.statement, len(edges_of(block))
    if statement.kind == Syntax.TimingControlStatement:
        statement = statement.statement
    for _ in range(edges - 1):
        test = _alone(statement)
        if test.kind != Syntax.ConditionalStatement or not test.elseClause:
            raise NotApplicable("a block does not begin with its reset")
        statement = test.elseClause.clause
    return statement


def add_last(parsed: Parsed, edits: Edits, block: Node, lines: list[str]) -> None:
    """After all that a clock edge runs, a synchronous reset included."""
    body = clocked_part(block)
    if not parsed.is_written(body):
        raise NotApplicable("a macro makes one of its blocks")
    if body.kind != Syntax.SequentialBlockStatement:
        start, end = parsed.span(body)
        indent = edits.indent_at(start)
        edits.insert(start, "begin ")
        edits.add_after(end, [*(f"  {line}" for line in lines), "end"], indent)
        return
    indent = edits.indent_at(parsed.span(body.items[-1]).start)
    edits.add_before(parsed.span(body.end).start, lines, indent)


def _alone(statement: Node) -> Node:
    """Without a `begin` and an `end` that hold nothing else."""
    while statement.kind == Syntax.SequentialBlockStatement and len(statement.items) == 1:
        statement = statement.items[0]
    return statement


def _tests_reset(parsed: Parsed, statement: Node) -> bool:
    if statement.kind != Syntax.ConditionalStatement:
        return False
    names, reset = (
        re.findall(r"(?<!['\w])[A-Za-z_]\w*", parsed.written(statement.predicate)),
        parsed.design.reset,
    )
    return len(names) == 1 and bool(
        RESET_NAME.search(names[0]) or (reset and reset.name == names[0])
    )


def _is_flat(test: Node) -> bool:
    """Whether the first branch of an `if` decides nothing more, as that of a reset does not."""
    return not find(test.statement, Syntax.ConditionalStatement, Syntax.CaseStatement)
