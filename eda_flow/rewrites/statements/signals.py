"""A signal's declaration and the statements that use it, with what other builds may add."""

import re
from collections.abc import Iterator
from functools import cached_property

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.blocks import edges_of
from evoharness.eda_flow.rewrites.source.defines import Defines
from evoharness.eda_flow.rewrites.source.parsed import Parsed, Scope, parts_of
from evoharness.eda_flow.rewrites.statements.expressions import (
    Expression,
    Kind,
    Syntax,
    mentions,
    name_span,
    signal_of,
)

_SELECT = r"\[[^;]*?\]"
_ASSIGNED = re.compile(rf"(?:{_SELECT}|[\w\s,.}}])*(?:<=|[-+*/&|^]?=(?!=)|<<=|>>=|\+\+|--)")
_CONNECTED = re.compile(r"(?:[.`]\w+\s*\([\w\s,{]*|\.|\+\+|--)\s*$")


class Signal:
    def __init__(self, parsed: Parsed, name: str) -> None:
        if not (found := parsed.locate(name)) or not found[1].syntax:
            raise NotApplicable(f"the source declares no signal `{name}`")
        self.parsed = parsed
        self.scope, self.symbol = found
        self.name: str = self.symbol.name
        self.module: Node = self.scope.module.symbol.definition.syntax

    @cached_property
    def shape(self) -> str:
        """Its sign and range as they are written, such as `signed [W-1:0]`, or its type's name."""
        if not self.symbol.type.isIntegral:
            raise NotApplicable(f"`{self.name}` is not a vector")
        written = self.symbol.declaredType.typeSyntax
        if written is None or written.kind == Syntax.ImplicitType:
            parts = [written.signing, *written.dimensions] if written else []
            return " ".join(self.parsed.written(part) for part in parts if part)
        if written.kind not in (Syntax.RegType, Syntax.LogicType, Syntax.NamedType):
            raise NotApplicable(f"`{self.name}` has a type that cannot be copied")
        named = self.symbol.type.syntax if written.kind == Syntax.NamedType else None
        if named and Defines(self.parsed).around(self.parsed.span(named).start):
            raise NotApplicable(f"an `ifdef chooses the type of `{self.name}`")
        return re.sub(r"^(reg|logic)\b ?", "", self.parsed.written(written))

    def declaration(self, keyword: str, name: str) -> str:
        """Of a variable with the same type."""
        is_named = self.shape and not re.match(r"\[|(un)?signed\b", self.shape)
        return " ".join(filter(None, ["" if is_named else keyword, self.shape, name]))

    @property
    def fixed_width(self) -> int | None:
        """None if a parameter or a macro may change it."""
        is_fixed = re.fullmatch(r"(signed)?[\s\d\[\]:+-]*", self.shape)
        return self.symbol.type.bitWidth if is_fixed else None

    def is_like(self, other: "Signal") -> bool:
        """Whether both have the same width and sign in every build."""
        return self.scope is other.scope and self.shape.split() == other.shape.split()

    def is_beside(self, owner: Node) -> bool:
        """Whether a block or an `assign` is in the scope that declares it."""
        return any(member is owner for member in self.scope.symbol)

    def is_named_by(self, expression: Node) -> bool:
        return signal_of(expression) is self.symbol

    def neighbour(self, expression: Node) -> "Signal | None":
        """The signal that an expression names, if the same scope declares it."""
        symbol = signal_of(expression)
        found = self.parsed.locate(self.scope.path + symbol.name) if symbol else None
        is_same = found and found[1] is symbol
        return Signal(self.parsed, self.scope.path + found[1].name) if found and is_same else None

    @cached_property
    def users(self) -> list[tuple[Node, Node]]:
        """Each block, `assign`, net or instance that mentions it, with the code that does."""
        return [
            (owner, code)
            for owner, code in code_in(self.scope)
            if any(map(self.is_named_by, mentions(code)))
        ]

    @cached_property
    def mentions(self) -> list[Node]:
        return [name for _, code in self.users for name in mentions(code) if self.is_named_by(name)]

    @cached_property
    def writes(self) -> list[tuple[Node, Node]]:
        """Each assignment to it with its owner. Refuses if another build could have more."""
        code, (start, end) = self.parsed.code, self.parsed.span(self.module)
        known = {name_span(self.parsed, name).start for name in self.mentions}
        known.add(self.parsed.span(self.symbol.syntax).start)
        for found in re.compile(rf"(?<![\w$]){re.escape(self.name)}(?![\w$])").finditer(
            code, start, end
        ):
            before = code[max(0, found.start() - 80) : found.start()]
            is_port_name = before.endswith(".") and code[found.end() :].lstrip().startswith("(")
            may_write = _ASSIGNED.match(code, found.end()) or _CONNECTED.search(before)
            if found.start() not in known and may_write and not is_port_name:
                raise NotApplicable(f"code that this build leaves out may assign `{self.name}`")
        if self.is_conditional(self.symbol.syntax):
            raise NotApplicable(f"an `ifdef declares `{self.name}`")
        steps = (step for _, code in self.users for step in find(code, Expression.UnaryOp))
        if any("crement" in step.op.name and self.is_named_by(step.operand) for step in steps):
            raise NotApplicable(f"`{self.name}` is assigned by `++` or `--`")
        return [
            (owner, assignment)
            for owner, code in self.users
            for assignment in find(code, Expression.Assignment)
            if any(part.getSymbolReference() is self.symbol for part in parts_of(assignment.left))
        ]

    def is_conditional(self, node: Node) -> bool:
        """Whether a part of its module lies within an `ifdef, or holds one."""
        start, end = self.parsed.span(node)
        before = self.parsed.code[self.parsed.span(self.module).start : start]
        depth = len(re.findall(r"`ifn?def\b", before)) - before.count("`endif")
        return depth > 0 or has_directive(self.parsed.code[start:end])


def has_directive(code: str) -> bool:
    return bool(re.search(r"`(ifn?def|else|elsif|endif)\b", code))


def code_in(scope: Scope) -> Iterator[tuple[Node, Node]]:
    """The statements and expressions of a scope and its `generate` blocks, with their owners."""
    for owner in scope.symbol:
        if owner.kind == Kind.ProceduralBlock and _is_process(owner):
            yield owner, owner.body
        elif owner.kind == Kind.ContinuousAssign:
            yield owner, owner.assignment
        elif owner.kind == Kind.Net and owner.initializer:
            yield owner, owner.initializer
        elif owner.kind == Kind.Instance:
            connected = (connection.expression for connection in owner.portConnections)
            yield from ((owner, expression) for expression in connected if expression)
    for block in scope.blocks:
        yield from code_in(block)


def is_clocked(owner: Node) -> bool:
    return owner.kind == Kind.ProceduralBlock and bool(edges_of(owner.syntax))


def is_initial(owner: Node) -> bool:
    return bool(owner.kind == Kind.ProceduralBlock and owner.procedureKind.name == "Initial")


def sensitivity_list(owner: Node) -> list[Node]:
    """The signals of `always @(a or b)`. Other blocks have none."""
    if owner.kind != Kind.ProceduralBlock or is_clocked(owner):
        return []
    return find(owner.syntax, Syntax.SignalEventExpression)


def _is_process(block: Node) -> bool:
    """pyslang also makes a block of each concurrent assertion."""
    return hasattr(block.syntax, "keyword")
