"""The faults that can be planted in a Verilog file: slips of one operator or constant."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pyslang import syntax

from evoharness.eda_flow.frontend.slang import Node
from evoharness.eda_flow.frontend.verilog import line_at

_SLIPS = {
    "+": "-", "-": "+", "&": "|", "|": "&", "^": "|", "&&": "||", "||": "&&", "==": "!=",
    "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "<<": ">>", ">>": "<<", ">>>": ">>",
}  # fmt: skip
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}
_CONSTANT = re.compile(r"(\d*'[sS]?([bodh]))?([\da-f_]+)", re.IGNORECASE)
_BEHAVIOUR = re.compile(r"ContinuousAssign|Always\w*Block|FunctionDeclaration|EqualsValueClause")
_NOT_BEHAVIOUR = re.compile("Parameter|Dimension|Delay|EventControl|RangeSelect")
_STATEMENT = re.compile(r"ExpressionStatement|ContinuousAssign|NetDeclaration|ConditionalPredicate")


@dataclass(frozen=True)
class Fault:
    line: int
    faulty: str
    """The whole line."""
    was: str
    becomes: str
    statement: tuple[int, ...]
    """The lines of the statement that it is in."""


def faults_in(text: str) -> list[Fault]:
    # pyslang counts bytes.
    tree = syntax.SyntaxTree.fromText(text.encode("ascii", "replace").decode())
    nodes = list[Node]()
    tree.root.visit(
        lambda node: nodes.append(node) if isinstance(node, syntax.SyntaxNode) else None
    )

    def span(node: Node) -> tuple[int, int] | None:
        whole = node.sourceRange if isinstance(node, syntax.SyntaxNode) else node.range
        own = whole.start.buffer == whole.end.buffer == tree.root.sourceRange.end.buffer
        return (whole.start.offset, whole.end.offset) if own else None

    faults = []
    for node in filter(_is_behaviour, nodes):
        for piece, change in _slips(node):
            if not (place := span(piece)) or "\n" in (was := text[slice(*place)]):
                continue
            if (becomes := change(was)) is None:
                continue
            around = (n for n in _outwards(node) if _STATEMENT.fullmatch(n.kind.name))
            first, last = (line_at(text, at) for at in span(next(around, node)) or place)
            before, after = (
                text[: place[0]].rpartition("\n")[2],
                text[place[1] :].partition("\n")[0],
            )
            line, lines = line_at(text, place[0]), tuple(range(first, last + 1))
            faults.append(Fault(line, before + becomes + after, was, becomes, lines))
    return faults


def _slips(node: Node) -> Iterator[tuple[Node, Callable[[str], str | None]]]:
    kind = node.kind.name
    if isinstance(node, syntax.BinaryExpressionSyntax) and "Assignment" not in kind:
        yield node.operatorToken, _SLIPS.get
    elif kind in ("UnaryLogicalNotExpression", "UnaryBitwiseNotExpression"):
        yield node.operatorToken, lambda _: ""
    elif kind in ("IntegerVectorExpression", "IntegerLiteralExpression"):
        yield node, _other_constant


def _other_constant(written: str) -> str | None:
    """With its lowest bit changed, so that it still fits its width."""
    if not (found := _CONSTANT.fullmatch(written)):
        return None
    digits, base = found[3].replace("_", ""), (found[2] or "d").lower()
    try:
        value = int(digits, _BASES[base]) ^ 1
    except ValueError:
        return None
    letter = base.replace("h", "X" if digits.isupper() else "x")
    return f"{found[1] or ''}{value:0{len(digits) * (base != 'd')}{letter}}"


def _is_behaviour(node: Node) -> bool:
    kinds = [outer.kind.name for outer in _outwards(node)]
    return any(map(_BEHAVIOUR.fullmatch, kinds)) and not any(map(_NOT_BEHAVIOUR.search, kinds))


def _outwards(node: Node) -> Iterator[Node]:
    while node is not None:
        yield node
        node = node.parent
