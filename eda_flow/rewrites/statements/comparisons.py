"""Finds where a register is compared with a constant, and brings each case to one form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pyslang import ast

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.statements.expressions import (
    COMPARISONS,
    Expression,
    Kind,
    bare,
    calls_function,
    literal_value,
    operands_of,
    operator_of,
    with_parentheses,
)
from evoharness.eda_flow.rewrites.statements.layout import stem_of
from evoharness.eda_flow.rewrites.statements.signals import Signal, is_initial

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_OPPOSITES = {"!=": "==", ">=": "<", "<=": ">"}
# Each as an operator of `Test`, and whether it is the opposite of that test.
_REDUCTIONS = {
    "LogicalNot": ("==", False),
    "BitwiseNor": ("==", False),
    "BitwiseOr": ("==", True),
    "BitwiseAnd": ("&", False),
    "BitwiseNand": ("&", True),
}


@dataclass(frozen=True)
class Test:
    operator: str
    """`==`, `<`, `>`, or `&` for all ones."""
    constant: str = "0"
    cast: str = ""
    """`$signed` or `$unsigned`, if the register is read through one."""

    def on(self, name: str) -> str:
        name = f"{self.cast}({name})" if self.cast else name
        return f"&{name}" if self.operator == "&" else f"{name} {self.operator} {self.constant}"

    @property
    def words(self) -> str:
        """For a part of a name."""
        number = literal_value(self.constant)
        text = "zero" if number == 0 else self.constant if number is None else str(number)
        return re.sub(r"\W+", "_", text.replace("-", " minus ").replace("+", " plus ")).strip("_")


@dataclass(frozen=True)
class Use:
    """An expression that equals a test of the register, or its opposite."""

    owner: Node
    expression: Node
    test: Test
    is_opposite: bool = False
    constant: Node | None = None

    def reading(self, flag: str) -> str:
        return f"!{flag}" if self.is_opposite else flag

    @property
    def place(self) -> Node:
        """What the reading replaces. A name alone needs no parentheses."""
        return self.expression if self.is_opposite else with_parentheses(self.expression)


def comparisons_of(register: Signal) -> list[Use]:
    """Those that every build has, in the order of the source."""
    uses = [
        use
        for owner, code in register.users
        if not is_initial(owner)
        for use in _uses_in(register, owner, code)
        if is_editable(register, use.expression) and not _feeds_flag(register, use)
    ]
    return sorted(uses, key=lambda use: register.parsed.span(use.expression))


def is_editable(register: Signal, node: Node) -> bool:
    parsed = register.parsed
    is_spelled = register.name in parsed.written(node) and not re.search(
        r"`\w+\s*\(", parsed.written(node)
    )
    return is_spelled and not register.is_conditional(node)


def is_constant(register: Signal, expression: Node) -> bool:
    """Whether it is made of numbers, and of constants that are visible beside the register."""
    for name in find(expression, Expression.NamedValue):
        symbol, is_qualified = name.symbol, "::" in register.parsed.written(name)
        if symbol.kind not in (Kind.Parameter, Kind.EnumValue):
            return False
        if not is_qualified and register.scope.symbol.lookupName(symbol.name) is not symbol:
            return False
    value = None if calls_function(expression) else value_of(register, expression)
    return value is not None


def value_of(register: Signal, constant: Node) -> int | None:
    """In this build."""
    value = constant.eval(ast.EvalContext(register.scope.symbol))
    is_known = constant.type.isIntegral and value.value is not None and not value.hasUnknown()
    return int(value.value) if is_known else None


def equality_with(register: Signal, constant: Node) -> Test:
    return Test("==", _constant_text(register, constant))


def _feeds_flag(register: Signal, use: Use) -> bool:
    """Whether it is one that was written to precompute a flag."""
    flag = rf"{re.escape(stem_of(register.name))}_(is|below|above|all)_\w+"
    start = register.parsed.span(use.expression).start
    return bool(
        re.search(
            rf"\b{flag}( <=|_next =) [^;]*$", register.parsed.code[max(0, start - 400) : start]
        )
    )


def _constant_text(register: Signal, constant: Node) -> str:
    text = register.parsed.written(bare(constant))
    is_loose = re.search(r"[&|^?=<>]", text)
    return f"({text})" if is_loose else text


def _uses_in(register: Signal, owner: Node, code: Node) -> Iterator[Use]:
    choices = find(code, ast.StatementKind.Conditional, Expression.ConditionalOp)
    conditions = [condition.expr for choice in choices for condition in choice.conditions]
    for expression in find(code, Expression.UnaryOp, Expression.BinaryOp):
        operator = operator_of(expression)
        if operator in _REDUCTIONS and register.is_named_by(expression.operand):
            symbol, is_opposite = _REDUCTIONS[operator]
            yield Use(owner, expression, Test(symbol), is_opposite)
        elif operator in ("LogicalAnd", "LogicalOr"):
            conditions += operands_of(expression)
        elif operator in COMPARISONS and (use := _comparison(register, owner, expression)):
            yield use
    for condition in filter(register.is_named_by, conditions):
        yield Use(owner, bare(condition), Test("=="), is_opposite=True)


def _comparison(register: Signal, owner: Node, expression: Node) -> Use | None:
    symbol = COMPARISONS[operator_of(expression)]
    subject, constant = bare(expression.left), bare(expression.right)
    if is_constant(register, subject):
        subject, constant, symbol = constant, subject, _MIRRORED.get(symbol, symbol)
    cast = ""
    if subject.kind == Expression.Call and subject.subroutineName in ("$signed", "$unsigned"):
        cast, subject = subject.subroutineName, subject.arguments[0]
    if not register.is_named_by(subject) or not is_constant(register, constant):
        return None
    text = _constant_text(register, constant)
    is_opposite, symbol = symbol in _OPPOSITES, _OPPOSITES.get(symbol, symbol)
    if literal_value(text) == 0 and symbol == "==":
        return Use(owner, expression, Test("=="), is_opposite)
    if literal_value(text) == 0 and symbol == ">" and not (cast or register.symbol.type.isSigned):
        return Use(owner, expression, Test("=="), not is_opposite)
    return Use(owner, expression, Test(symbol, text, cast), is_opposite, constant)
