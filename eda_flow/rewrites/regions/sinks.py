"""The signals that a generated module can drive in place of their own statements."""

from dataclasses import dataclass

from pyslang import ast, syntax

from evoharness.eda_flow.frontend.slang import Node
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.blocks import clocked_part, edges_of
from evoharness.eda_flow.rewrites.source.parsed import Assignment, Kind, Parsed, Scope, parts_of

_VECTORS = ("ImplicitType", "RegType", "LogicType", "BitType")
_NOT_IN_A_CHOICE = (
    "Streaming",
    "SimpleAssignmentPattern",
    "StructuredAssignmentPattern",
    "ReplicatedAssignmentPattern",
)


@dataclass(frozen=True, eq=False)
class Sink:
    name: str
    """Flattened, from its own module."""
    signal: Node
    declared_in: Scope
    scope: Scope
    """Where the generated module's instance goes."""
    assignments: list[Assignment]

    @property
    def block(self) -> Node | None:
        """The `always` block that assigns it, unless `assign` statements do."""
        owner = self.assignments[0].owner
        return owner.syntax if owner.kind == Kind.ProceduralBlock else None

    @property
    def is_register(self) -> bool:
        return self.block is not None and bool(edges_of(self.block))

    @property
    def type_syntax(self) -> Node:
        return self.signal.declaredType.typeSyntax

    @property
    def is_vector(self) -> bool:
        return self.type_syntax is None or self.type_syntax.kind.name in _VECTORS


def sinks_for(parsed: Parsed, name: str) -> list[Sink]:
    """A signal, and those that an `assign` joins with it; none if one of them cannot be driven."""
    found = {name: _sink(parsed, name)}
    if (first := found[name]) and first.block is None:
        for assignment in first.assignments:
            for signal in _joined(assignment):
                for scope in assignment.scope.outwards():
                    other = scope.path + signal.name
                    if other not in found and parsed.locate(other):
                        found[other] = _sink(parsed, other)
    sinks = [sink for sink in found.values() if sink]
    return sinks if len(sinks) == len(found) and len({s.scope for s in sinks}) == 1 else []


def value_of(assignment: Assignment) -> Node:
    """The right side as it is written."""
    is_net = assignment.owner.kind == Kind.Net
    value = assignment.expression if is_net else assignment.expression.right
    while value.kind == ast.ExpressionKind.Conversion and value.isImplicit:
        value = value.operand
    return value


def _joined(assignment: Assignment) -> list[Node]:
    if assignment.owner.kind == Kind.Net:
        return []
    return [part.getSymbolReference() for part in parts_of(assignment.expression.left)]


def _sink(parsed: Parsed, name: str) -> Sink | None:
    found, assignments = parsed.locate(name), parsed.assignments(name)
    if not (found and assignments and found[1].type.isIntegral and found[1].syntax):
        return None
    declared_in, signal = found
    shared = set.intersection(*({*a.scope.outwards()} for a in assignments))
    scope = next(s for s in assignments[0].scope.outwards() if s in shared and _has_room(s))
    sink = Sink(name.removeprefix(scope.module.path), signal, declared_in, scope, assignments)
    is_named = sink.is_vector or sink.type_syntax.kind == syntax.SyntaxKind.NamedType
    if is_named and declared_in in scope.outwards() and _can_be_overridden(parsed, sink):
        return sink
    return None


def _has_room(scope: Scope) -> bool:
    """A block with no `begin` holds one item, and each turn of a loop may differ."""
    is_block = scope.symbol.syntax.kind == syntax.SyntaxKind.GenerateBlock
    return scope.parent is None or (is_block and not scope.repeats)


def _can_be_overridden(parsed: Parsed, sink: Sink) -> bool:
    first, *others = assignments = sink.assignments
    if sink.block is None:
        return all(
            a.owner.kind != Kind.ProceduralBlock
            and all(signal is not None for signal in _joined(a))
            and value_of(a).kind.name not in _NOT_IN_A_CHOICE
            and parsed.is_written(a.owner.syntax)
            for a in assignments
        )
    try:
        body = clocked_part(sink.block)
    except NotApplicable:
        return False
    return (
        parsed.is_written(body)
        and not first.scope.repeats
        and all(a.owner is first.owner for a in others)
        and all(a.expression.isNonBlocking == first.expression.isNonBlocking for a in others)
    )
