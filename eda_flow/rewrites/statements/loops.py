"""Finds counting `for` loops, and splits one that carries a value into two blocks."""

import re
from dataclasses import dataclass

from pyslang import ast

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.dataflow import Process, counters_of
from evoharness.eda_flow.rewrites.statements.expressions import (
    Expression,
    Kind,
    Syntax,
    bare,
    literal_value,
    mentions,
    operator_of,
    signal_of,
    with_parentheses,
)
from evoharness.eda_flow.rewrites.statements.layout import Writer
from evoharness.eda_flow.rewrites.statements.signals import Signal


@dataclass(frozen=True)
class Loop:
    """A `for` that counts in steps of one, from a constant up to below another."""

    statement: Node
    variable: Node
    start: Node
    bound: Node


@dataclass(frozen=True)
class CarriedLoop:
    """A combinational block of two statements: one sets a variable, and a loop refines it."""

    process: Process
    loop: Loop
    variable: Node
    first_value: Node


def loops_of(parsed: Parsed, process: Process) -> list[Loop]:
    found = []
    for statement in find(process.code, ast.StatementKind.ForLoop):
        stop, steps = statement.stopExpr and bare(statement.stopExpr), statement.steps
        if not stop or operator_of(stop) != "LessThan" or len(steps) != 1:
            continue
        starts = [assignment.right for assignment in statement.initializers]
        starts += [variable.initializer for variable in statement.loopVars]
        variable = signal_of(stop.left)
        if not variable or len(starts) != 1 or mentions(starts[0]) or mentions(stop.right):
            continue
        name = variable.name
        step = parsed.written(steps[0]).replace(" ", "")
        if step in (f"{name}={name}+1", f"{name}++", f"++{name}", f"{name}+=1"):
            found.append(Loop(statement, variable, bare(starts[0]), bare(stop.right)))
    return found


def carried_loop(parsed: Parsed, process: Process, read_elsewhere: set[Node]) -> CarriedLoop | None:
    if process.is_clocked or process.owner.kind != Kind.ProceduralBlock:
        return None
    body = process.owner.syntax.statement
    body = body.statement if body.kind == Syntax.TimingControlStatement else body
    if body.kind != Syntax.SequentialBlockStatement or len(body.items) != 2:
        return None
    loops = [loop for loop in loops_of(parsed, process) if loop.statement.syntax is body.items[1]]
    if not loops or body.items[0].kind != Syntax.ExpressionStatement:
        return None
    first = find(process.code, Expression.Assignment)[0]
    variable = signal_of(first.left)
    if not variable or process.writes & read_elsewhere != {variable}:
        return None
    return CarriedLoop(process, loops[0], variable, bare(first.right))


def split_loop(writer: Writer, carried: CarriedLoop, register: str) -> tuple[str, list[str]]:
    """Leaves the later turns in the block, which now start from `register`.

    Returns the variable for that register to load, and the lines that compute it.
    """
    parsed, edits, loop = writer.parsed, writer.edits, carried.loop
    middle = _middle(*(parsed.written(with_parentheses(e)) for e in (loop.start, loop.bound)))
    edits.replace(parsed.span(with_parentheses(carried.first_value)), register)
    edits.replace(parsed.span(loop.start), middle)

    counters = counters_of(carried.process.code)
    own = {*carried.process.writes, *counters} & set(parsed.modules[""].signals().values())
    names, lines = dict[str, str](), list[str]()
    for variable in sorted(own, key=lambda variable: parsed.span(variable.syntax)):
        name = names[variable.name] = edits.fresh(f"{variable.name}_early")
        if variable in counters:
            lines.append(f"integer {name};")
        else:
            lines.append(f"{Signal(parsed, variable.name).declaration(writer.variable, name)};")
    block, bound = parsed.span(carried.process.owner.syntax), parsed.span(loop.bound)
    for label in re.findall(r"\bbegin\s*:\s*(\w+)", parsed.code[slice(*block)]):
        names[label] = edits.fresh(f"{label}_early")
    text = parsed.text[block.start : bound.start] + middle + parsed.text[bound.end : block.end]
    text = re.sub(r"(?<![\w$.'`])\w+", lambda word: names.get(word[0], word[0]), text)
    indent = edits.indent_at(block.start)
    copy = [line.removeprefix(indent) for line in text.splitlines()]
    comment = "// The first turns of the loop below, a cycle before the rest"
    return names[carried.variable.name], [comment, *lines, "", *copy, ""]


def _middle(start: str, bound: str) -> str:
    low, high = literal_value(start), literal_value(bound)
    if low is not None and high is not None:
        return str((low + high) // 2)
    return f"{bound} / 2" if low == 0 and bound.isidentifier() else f"({start} + ({bound})) / 2"
