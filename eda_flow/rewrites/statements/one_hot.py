"""Gives a state register a one-hot copy, so that each decode reads a single bit."""

import re
import textwrap

from pyslang import ast

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.comparisons import (
    comparisons_of,
    equality_with,
    is_constant,
    is_editable,
    value_of,
)
from evoharness.eda_flow.rewrites.statements.expressions import Expression, Kind, bare
from evoharness.eda_flow.rewrites.statements.layout import Change, derived_name
from evoharness.eda_flow.rewrites.statements.shadows import Shadow, Shadowed
from evoharness.eda_flow.rewrites.statements.signals import Signal, is_initial

_MIN_STATES, _MAX_STATES = 3, 64


def one_hot(parsed: Parsed, subject: str) -> Change:
    register = Signal(parsed, subject)
    shadowed = Shadowed(register)
    edits = shadowed.writer.edits
    cases = [
        (owner, case)
        for owner, code in register.users
        for case in find(code, ast.StatementKind.Case)
        if not is_initial(owner) and _is_decode(register, case)
    ]
    uses = [u for u in comparisons_of(register) if u.test.operator == "==" and not u.test.cast]
    labels = [label for _, case in cases for label in _labels_to_decode(register, case)]
    states = list(
        dict.fromkeys([*(equality_with(register, c) for c in labels), *(u.test for u in uses)])
    )
    if register.symbol.type.isSigned or not _MIN_STATES <= len(states) <= _MAX_STATES:
        raise NotApplicable(f"`{register.name}` is not decoded as a state is")
    name = edits.fresh(derived_name(register.name, "onehot"))
    function = edits.fresh(f"decode_{register.name}")
    bits = {state: edits.fresh(f"IS_{state.words.upper()}") for state in states}

    for use in uses:
        shadowed.replace(use.owner, use.place, use.reading(f"{name}[{bits[use.test]}]"), name)
    for owner, case in cases:
        shadowed.replace(owner, bare(case.expr), "1'b1", name)
        # With two bits set, parallel branches would merge two next states and never recover.
        if _is_exclusive(register, case) and not shadowed.is_assigned_in(case):
            edits.insert(parsed.span(case.syntax).start, "(* parallel_case *) ")
        for label in _labels_to_decode(register, case):
            edits.replace(parsed.span(label), f"{name}[{bits[equality_with(register, label)]}]")
        if _is_exhaustive(register, case):
            last = case.items[-1].expressions
            span = parsed.span(last[0])._replace(end=parsed.span(last[-1]).end)
            edits.replace(span, f"default /* {parsed.text[slice(*span)]} */")

    vector = f"[{len(states) - 1}:0]"
    shadow = Shadow(name, f"{shadowed.writer.variable} {vector}", lambda v: f"{function}({v.text})")
    numbers = ", ".join(f"{bit}\0=\0{index}" for index, bit in enumerate(bits.values()))
    lines = textwrap.wrap(f"localparam {numbers};", 80, subsequent_indent="\t")
    body = [f"{function}[{bit}] = {state.on(shadowed.argument)};" for state, bit in bits.items()]
    shadowed.declare(
        [*labels, *(use.constant for use in uses if use.constant)],
        [
            f"// {register.name} with one bit for each state, so that a decode needs no logic",
            *(line.replace("\0", " ") for line in lines),
            *shadowed.function(vector, function, body),
            *shadowed.maintain([shadow]),
        ],
    )
    return Change(edits.result(), f"Decode `{register.name}` from a one-hot register")


def _labels(case: Node) -> list[Node]:
    return [bare(label) for item in case.items for label in item.expressions]


def _labels_to_decode(register: Signal, case: Node) -> list[Node]:
    """The last item of an exhaustive `case` becomes its default, or a latch would be inferred."""
    dropped = len(case.items[-1].expressions) if _is_exhaustive(register, case) else 0
    return _labels(case)[: -dropped or None]


def _is_decode(register: Signal, case: Node) -> bool:
    return (
        register.is_named_by(case.expr)
        and case.condition.name in ("Normal", "WildcardJustZ")
        and register.parsed.is_written(case)
        and is_editable(register, case.expr)
        and not register.is_conditional(case)
        and all(is_constant(register, label) for label in _labels(case))
        and (not _is_exhaustive(register, case) or _is_always_exhaustive(register, case))
    )


def _is_exhaustive(register: Signal, case: Node) -> bool:
    values = {value_of(register, label) for label in _labels(case)}
    return not case.defaultCase and len(values) >= 2**register.symbol.type.bitWidth


def _is_always_exhaustive(register: Signal, case: Node) -> bool:
    is_fixed = register.fixed_width or register.symbol.type.isEnum
    return bool(is_fixed) and all(_is_fixed(register, label) for label in _labels(case))


def _is_exclusive(register: Signal, case: Node) -> bool:
    """Whether no two of its labels are equal in any build, and it does not say so already."""
    labels = _labels(case)
    is_distinct = len({value_of(register, label) for label in labels}) == len(labels)
    is_said = case.check.name.startswith("Unique") or len(case.syntax.attributes) > 0
    return is_distinct and not is_said and all(_is_fixed(register, label) for label in labels)


def _is_fixed(register: Signal, constant: Node) -> bool:
    """Whether no parameter that an instance may set, and no macro, goes into its value."""
    symbols = [name.symbol for name in find(constant, Expression.NamedValue)]
    return not re.search(r"[`$]", register.parsed.written(constant)) and all(
        (symbol.kind == Kind.EnumValue or symbol.isLocalParam)
        and (not symbol.initializer or _is_fixed(register, symbol.initializer))
        for symbol in symbols
    )
