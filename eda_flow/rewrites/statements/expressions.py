"""Small questions about pyslang's elaborated expressions."""

import re

from pyslang import ast, syntax

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.source.edits import Span
from evoharness.eda_flow.rewrites.source.parsed import Parsed

Expression = ast.ExpressionKind
Kind = ast.SymbolKind
Syntax = syntax.SyntaxKind

# The low bits of their result depend only on the low bits of their operands.
MODULAR = frozenset(
    {"Add", "Subtract", "Multiply", "BinaryAnd", "BinaryOr", "BinaryXor", "BitwiseNot", "Minus"}
)
COMPARISONS = {
    "Equality": "==",
    "Inequality": "!=",
    "LessThan": "<",
    "LessThanEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanEqual": ">=",
}
_LITERAL = re.compile(r"(?i)(\d+)|(\d*)'([bodh])([0-9a-f]+)|'0")


def bare(expression: Node) -> Node:
    """Without the conversions that nobody wrote."""
    while expression.kind == Expression.Conversion and expression.isImplicit:
        expression = expression.operand
    return expression


def operator_of(expression: Node) -> str:
    """pyslang's name for a unary or binary operator; empty for any other expression."""
    is_operation = expression.kind in (Expression.UnaryOp, Expression.BinaryOp)
    return expression.op.name if is_operation else ""


def operands_of(expression: Node) -> list[Node]:
    """The expressions directly below one."""
    found: list[Node] = []

    def enter(node: Node) -> ast.VisitAction:
        if node is expression or not isinstance(node, ast.Expression):
            return ast.VisitAction.Advance
        found.append(bare(node))
        return ast.VisitAction.Skip

    expression.visit(enter)
    return found


def signal_of(expression: Node) -> Node | None:
    """The net or variable, if the expression is nothing but its name."""
    expression = bare(expression)
    is_name = expression.kind == Expression.NamedValue
    is_signal = is_name and expression.symbol.kind in (Kind.Net, Kind.Variable)
    return expression.symbol if is_signal else None


def mentions(root: Node) -> list[Node]:
    """Every name of a net or a variable below `root`, whether it is read or written."""
    return [name for name in find(root, Expression.NamedValue) if signal_of(name)]


def calls_function(root: Node) -> bool:
    """A function may read signals that are not among its arguments."""
    return any(not call.isSystemCall for call in find(root, Expression.Call))


def name_span(parsed: Parsed, name: Node) -> Span:
    """Of the identifier alone, without parentheses or a select."""
    start = parsed.code.find(name.symbol.name, parsed.span(name).start)
    return Span(start, start + len(name.symbol.name))


def is_parenthesized(expression: Node) -> bool:
    return bool(expression.syntax) and expression.syntax.kind == Syntax.ParenthesizedExpression


def with_parentheses(expression: Node) -> Node:
    """An expression's own range leaves out those around it."""
    return expression.syntax if is_parenthesized(expression) else expression


def may_split(choice: Node) -> bool:
    """Whether each branch of a `?:` gives the same low bits when it stands alone."""
    signs = (has_own_sign(branch) and mentions(branch) for branch in (choice.left, choice.right))
    negative = "Minus" in map(operator_of, find(choice, Expression.UnaryOp))
    narrow = (n.type.isSigned and n.type.bitWidth < 32 for n in find(choice, Expression.NamedValue))
    return not any(signs) and not any(narrow) and not negative and not depends_on_width(choice)


def literal_value(text: str) -> int | None:
    """Of a plain number. A parameter or a macro has none, since another build may change it."""
    if not (found := _LITERAL.fullmatch(re.sub(r"(?<=\w)_| ", "", text))):
        return None
    decimal, width, base, digits = found.groups()
    if not base:
        return int(decimal or 0)
    value = int(digits, {"b": 2, "o": 8, "d": 10, "h": 16}[base.lower()])
    return value % 2 ** int(width) if width else value


def has_own_sign(expression: Node) -> bool:
    """Whether it is signed when it stands alone, whatever its context has made it."""
    expression = bare(expression)
    if operator_of(expression) in MODULAR:
        return all(map(has_own_sign, operands_of(expression)))
    if expression.kind == Expression.ConditionalOp:
        return has_own_sign(expression.left) and has_own_sign(expression.right)
    if "Shift" in operator_of(expression):
        return has_own_sign(expression.left)
    return bool(expression.type.isSigned)


def depends_on_width(expression: Node) -> bool:
    """Whether its low bits could change if the statement around it were narrower or wider."""
    risky = ("LogicalShiftRight", "ArithmeticShiftRight", "Divide", "Mod", "Power")
    return any(operator_of(part) in risky for part in find(expression, Expression.BinaryOp))
