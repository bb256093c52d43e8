"""Keeps a function of a register in a register of its own, which is called its shadow.

A shadow is assigned beside every assignment of the register, and otherwise from the register's
present value. So it is right after one clock whatever the state, and its proof needs no invariant.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.frontend.verilog import COMMENT
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.blocks import body_of, edges_of
from evoharness.eda_flow.rewrites.source.edits import Span
from evoharness.eda_flow.rewrites.statements.expressions import (
    Expression,
    Kind,
    Syntax,
    bare,
    literal_value,
    may_split,
    mentions,
    with_parentheses,
)
from evoharness.eda_flow.rewrites.statements.layout import Writer, stem_of
from evoharness.eda_flow.rewrites.statements.signals import (
    Signal,
    has_directive,
    is_clocked,
    is_initial,
    sensitivity_list,
)

_EXCUSE_WIDTHS = "/* verilator lint_save */ /* verilator lint_off WIDTH */"


@dataclass(frozen=True)
class Value:
    """What a register is given."""

    text: str
    is_alike: bool = False
    """Whether it is a signal of the register's own type."""


@dataclass(frozen=True)
class Shadow:
    name: str
    type: str
    of: Callable[[Value], str]
    """The shadow's value, as text, for a value of the register."""


class Shadowed:
    """A register that can have shadows, and the edits that keep them up to date."""

    def __init__(self, register: Signal) -> None:
        self.register, self.parsed = register, register.parsed
        self.block = _only_block(register)
        if not is_clocked(self.block):
            raise NotApplicable(f"`{register.name}` is not a register")
        self.writer = Writer(self.parsed, register.module)
        self.argument = self.writer.edits.fresh(f"{stem_of(register.name)}_value")
        self._replacements: dict[Span, str] = {}
        self._readers: dict[Node, dict[str, None]] = {}

    def replace(self, owner: Node, node: Node, text: str, shadow: str) -> None:
        """Puts text that reads a shadow in place of an expression that reads the register."""
        self.writer.edits.replace(self.parsed.span(node), text)
        self._replacements[self.parsed.span(node)] = text
        self._readers.setdefault(owner, {})[shadow] = None

    def is_assigned_in(self, statement: Node) -> bool:
        """Whether a statement gives the register, or the signal that it loads, a value."""
        signals = [self.register, *filter(None, [self._next_value_signal()])]
        inside = find(statement, Expression.Assignment)
        return any(write in inside for signal in signals for _, write in signal.writes)

    def maintain(self, shadows: Sequence[Shadow]) -> list[str]:
        """Adds their assignments, and returns their declarations."""
        register, declarations = self.register, list[str]()
        for shadow in shadows:
            declarations += self._declaration(shadow)
        source = self._next_value_signal()
        early = [self.writer.edits.fresh(f"{stem_of(shadow.name)}_next") for shadow in shadows]
        if source:
            declarations += [f"{s.type} {name};" for s, name in zip(shadows, early, strict=True)]
            for _, write in source.writes:
                self._add_beside(write, early, [self._given(s, write) for s in shadows])
        for _, write in register.writes:
            follows = source and source.is_named_by(write.right)
            values = early if follows else [self._given(s, write) for s in shadows]
            self._add_beside(write, [shadow.name for shadow in shadows], values)
        if body := self._body_to_hold_in():
            present = Value(register.name, is_alike=True)
            self.writer.add_first(body, [f"{s.name} <= {s.of(present)};" for s in shadows])
        for owner, names in self._readers.items():
            if events := sensitivity_list(owner):
                joint = ", " if "," in self.parsed.written(events[-1].parent) else " or "
                self.writer.edits.insert(self.parsed.span(events[-1]).end, joint.join(["", *names]))
        return declarations

    def declare(self, constants: Sequence[Node], lines: list[str]) -> None:
        """After the register, and after the constants that the lines name."""
        module = self.parsed.span(self.register.module)
        given = [write.right for _, write in self.register.writes if not mentions(write.right)]
        names = (n for c in [*constants, *given] for n in find(c, Expression.NamedValue))
        needed = [self.register.symbol.syntax, *(name.symbol.syntax for name in names)]
        local = [n for n in needed if n and module.start < self.parsed.span(n).start < module.end]
        first_use = min(self.parsed.span(owner.syntax).start for owner in self._readers)
        before = [node for node in local if self.parsed.span(node).start < first_use]
        if any(map(self.register.is_conditional, before)):
            raise NotApplicable("an `ifdef declares one of its constants")
        self.writer.declare_after(before or needed[:1], lines)

    def function(self, result: str, name: str, body: list[str]) -> list[str]:
        """Its argument has the register's type, so a value is sized as in an assignment."""
        is_modern = self.writer.variable == "logic"
        words = ["function", *(["automatic", "logic"] if is_modern else []), result, name]
        port = self.register.declaration("logic" if is_modern else "", self.argument)
        if len(body) > 1 and not is_modern:
            body = ["begin", *(f"\t{line}" for line in body), "end"]
        header = f"{' '.join(filter(None, words))}(input {port});"
        return [header, *(f"\t{line}" for line in body), "endfunction"]

    def _declaration(self, shadow: Shadow) -> list[str]:
        """Lint warns of a value in a declaration, but `always_ff` allows no `initial` beside it."""
        declared, initial = f"{shadow.type} {shadow.name}", self.register.symbol.initializer
        if not initial:
            return [f"{declared};"]
        value = self._of(shadow, initial)
        if self.block.procedureKind.name == "AlwaysFF":
            return [f"{declared} = {value};"]
        return [f"{declared};", f"initial {shadow.name} = {value};"]

    def _given(self, shadow: Shadow, write: Node) -> str:
        is_cleared = write.left.kind == Expression.Concatenation
        return shadow.of(Value("0")) if is_cleared else self._of(shadow, write.right)

    def _of(self, shadow: Shadow, value: Node) -> str:
        value = bare(value)
        # Only a step of the register gains from a split, which would change how an X spreads.
        is_step = any(map(self.register.is_named_by, mentions(value)))
        if value.kind == Expression.ConditionalOp and is_step and may_split(value):
            condition = self._text(with_parentheses(bare(value.conditions[0].expr)))
            return f"{condition} ? {self._of(shadow, value.left)} : {self._of(shadow, value.right)}"
        signal = self.register.neighbour(value)
        is_alike = bool(signal and _are_alike(signal, self.register))
        return shadow.of(Value(self._text(value), is_alike))

    def _text(self, node: Node) -> str:
        """As it reads after the edits, so that a shadow and its register always agree."""
        start, end = self.parsed.span(node)
        text = self.parsed.text[start:end]
        for span in sorted(self._replacements, reverse=True):
            if start <= span.start and span.end <= end:
                new = self._replacements[span]
                text = text[: span.start - start] + new + text[span.end - start :]
        return " ".join(re.sub(COMMENT, " ", text).split())

    def _add_beside(self, write: Node, names: list[str], values: list[str]) -> None:
        operator = "<=" if write.isNonBlocking else "="
        if write.timingControl:
            operator += f" {self.parsed.written(write.timingControl)}"
        lines = [f"{name} {operator} {value};" for name, value in zip(names, values, strict=True)]
        if "(" in "".join(values) and self._is_resized(write.right):
            lines = [_EXCUSE_WIDTHS, *lines, "/* verilator lint_restore */"]
        self.writer.add_beside(write.syntax.parent, lines)

    def _is_resized(self, value: Node) -> bool:
        """Whether a signal in it changes its width, of which a copy would repeat lint's warning."""
        resized = (c.operand for c in find(value, Expression.Conversion) if c.isImplicit)
        width = self.register.symbol.type.bitWidth
        return any(operand.type.bitWidth != width and mentions(operand) for operand in resized)

    def _next_value_signal(self) -> Signal | None:
        """The `count_next` of `count <= count_next`, if it too can have shadows."""
        for _, write in self.register.writes:
            source = self.register.neighbour(write.right)
            try:
                if source and _are_alike(source, self.register) and not source.symbol.initializer:
                    block = _only_block(source)
                    read = (name for _, given in source.writes for name in mentions(given.right))
                    if not is_clocked(block) and not any(map(source.is_named_by, read)):
                        return source
            except NotApplicable:
                continue
        return None

    def _body_to_hold_in(self) -> Node | None:
        """Where a shadow gets its default, unless every clock assigns the register anyway."""
        register, block = self.register, self.block.syntax
        written = [write.syntax.parent for _, write in register.writes]
        whole, body = block.statement.statement, body_of(self.parsed, block)
        if body is not whole and not _always_runs(_reset_branch(body), written):
            if len(edges_of(block)) > 1:
                raise NotApplicable(f"the reset of its block leaves `{register.name}` alone")
            body = whole
        is_read = len(register.mentions) > len(written) + len(self._replacements)
        if _always_runs(body, written) and is_read and not register.is_conditional(block):
            return None
        return body


def _only_block(signal: Signal) -> Node:
    """The one `always` block that assigns a signal, each time as a whole and in plain text."""
    parsed = signal.parsed
    blocks = {owner for owner, _ in signal.writes if not is_initial(owner)}
    if len(blocks) != 1 or (block := blocks.pop()).kind != Kind.ProceduralBlock:
        raise NotApplicable(f"`{signal.name}` is not assigned by a single block")
    if not signal.is_beside(block):
        raise NotApplicable(f"a `generate` block assigns `{signal.name}` from outside its scope")
    for owner, write in signal.writes:
        parts = write.left.operands if write.left.kind == Expression.Concatenation else []
        is_cleared = literal_value(parsed.written(write.right)) == 0
        is_whole = signal.is_named_by(write.left) or (
            is_cleared and any(map(signal.is_named_by, parts))
        )
        is_plain = write.syntax and write.syntax.parent.kind == Syntax.ExpressionStatement
        if not is_whole or not is_plain or write.isCompound or not parsed.is_written(write):
            raise NotApplicable(f"`{signal.name}` is assigned in parts, or by a macro or a task")
        if is_clocked(owner) and not write.isNonBlocking:
            raise NotApplicable(f"`{signal.name}` has a blocking assignment")
        if has_directive(parsed.written(write)):
            raise NotApplicable(f"an `ifdef chooses a value of `{signal.name}`")
    return block


def _are_alike(one: Signal, other: Signal) -> bool:
    try:
        return one.is_like(other) and not one.is_conditional(one.symbol.syntax)
    except NotApplicable:
        return False


def _reset_branch(body: Node) -> Node:
    """The other branch of the `if` whose `else` is the body."""
    return body.parent.parent.statement


def _always_runs(statement: Node, wanted: list[Node]) -> bool:
    """Whether every way through a statement meets one of those that are wanted."""
    if statement.kind == Syntax.SequentialBlockStatement:
        return any(_always_runs(item, wanted) for item in statement.items)
    if statement.kind == Syntax.ConditionalStatement and statement.elseClause:
        branches = (statement.statement, statement.elseClause.clause)
        return all(_always_runs(branch, wanted) for branch in branches)
    if statement.kind == Syntax.CaseStatement:
        has_default = any(item.kind == Syntax.DefaultCaseItem for item in statement.items)
        return has_default and all(_always_runs(item.clause, wanted) for item in statement.items)
    return any(statement is other for other in wanted)
