"""Writes one more pipeline stage into the top module."""

import re

from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.cuts import Crossing, best_cut
from evoharness.eda_flow.rewrites.statements.expressions import (
    Kind,
    literal_value,
    mentions,
    name_span,
    operator_of,
    signal_of,
    with_parentheses,
)
from evoharness.eda_flow.rewrites.statements.layout import Change, Writer, member_of, stem_of
from evoharness.eda_flow.rewrites.statements.loops import CarriedLoop, split_loop
from evoharness.eda_flow.rewrites.statements.signals import Signal

_COMMENT = "// Pipeline stage: what reads these registers runs one cycle later"
_NOUNS = {
    "Add": "sum",
    "Subtract": "difference",
    "Multiply": "product",
    "BinaryAnd": "and",
    "BinaryOr": "or",
    "BinaryXor": "xor",
    "LogicalShiftLeft": "left",
    "LogicalShiftRight": "right",
    "ArithmeticShiftRight": "right",
    "Equality": "equal",
    "LessThan": "less",
    "GreaterThan": "greater",
}


def pipeline_register(parsed: Parsed, subject: str) -> Change:
    design = parsed.design
    added = parsed.text.count(_COMMENT) - design.baseline.count(_COMMENT)
    if added >= min(group.max for group in design.latency.values()):
        raise NotApplicable("the design allows no more latency")
    end = Signal(parsed, subject)
    cut, writer = best_cut(parsed, end.symbol), Writer(parsed, end.module)
    variables = (member for member in end.scope.symbol if member.kind == Kind.Variable)
    stage = _Stage(parsed, writer, any(variable.initializer for variable in variables))
    for crossing in sorted(cut.crossings, key=lambda crossing: parsed.span(crossing.expression)):
        stage.add(crossing)
    readers = [crossing.process for crossing in cut.crossings]
    read = [name.symbol for crossing in cut.crossings for name in mentions(crossing.expression)]
    first_turns: list[str] = []
    if cut.split:
        first_turns = stage.add_loop(cut.split)
        readers.append(cut.split.process)
        read += cut.split.process.reads
    lines, block = [_COMMENT, *stage.declarations, ""], stage.block()
    first = min((member_of(process.owner.syntax) for process in readers), key=parsed.span)
    if max(parsed.span(signal.syntax) for signal in read) < parsed.span(first):
        writer.add_before(first, [*first_turns, *lines, *block, ""])
    else:
        writer.add_before(first, lines)
        writer.add_at_end(["", *first_turns, *block])
    return Change(writer.edits.result(), f"Add a pipeline stage on the way to `{end.name}`")


class _Stage:
    """The new registers, and the block that loads them."""

    def __init__(self, parsed: Parsed, writer: Writer, has_initial_values: bool) -> None:
        self._parsed, self._writer, self._has_initial_values = parsed, writer, has_initial_values
        self._names: dict[tuple[str, str, str], str] = {}
        self._loads: dict[str, str] = {}
        """Each assignment up to its `<=`, and its value."""
        self.declarations: list[str] = []

    def add(self, crossing: Crossing) -> None:
        """Makes its process read a register in its place. Equal expressions share one."""
        parsed, expression, loop = self._parsed, crossing.expression, crossing.loop
        if not parsed.is_written(expression):
            raise NotApplicable("the cut would pass through a macro")
        signal = signal_of(expression)
        value = signal.name if signal else parsed.written(expression)
        key = (
            _type_of(parsed, self._writer, crossing),
            value,
            parsed.written(loop.bound) if loop else "",
        )
        if key not in self._names:
            self._names[key] = self._declare(crossing, *key)
        index = f"[{loop.variable.name}]" if loop else ""
        span = (
            name_span(parsed, expression) if signal else parsed.span(with_parentheses(expression))
        )
        self._writer.edits.replace(span, _reading(parsed, value, self._names[key] + index))

    def add_loop(self, carried: CarriedLoop) -> list[str]:
        """Returns the lines of the turns that come before the stage."""
        variable = Signal(self._parsed, carried.variable.name)
        name = self._writer.edits.fresh(f"{variable.name}_q")
        value, lines = split_loop(self._writer, carried, name)
        self._load(variable.declaration(self._writer.variable, name), name, value)
        return lines

    def block(self) -> list[str]:
        clock, reset = self._parsed.design.clock, self._parsed.design.reset
        loads = [f"\t{target} <= {value};" for target, value in self._loads.items()]
        if not reset or not reset.asynchronous:
            return [f"{self._writer.clocked} @(posedge {clock}) begin", *loads, "end"]
        edge, test = ("negedge", f"!{reset.name}") if reset.active_low else ("posedge", reset.name)
        clears = [f"\t{target} <= 0;" for target in self._loads]
        body = [f"if ({test}) begin", *clears, "end else begin", *loads, "end"]
        header = f"{self._writer.clocked} @(posedge {clock} or {edge} {reset.name})"
        return [header, *(f"\t{line}" for line in body)]

    def _load(self, declaration: str, name: str, value: str) -> None:
        self.declarations.append(f"{declaration}{' = 0' * self._has_initial_values};")
        self._loads[name] = value

    def _declare(self, crossing: Crossing, kind: str, value: str, bound: str) -> str:
        name = self._writer.edits.fresh(_name_for(crossing))
        if not crossing.loop:
            self._load(f"{kind} {name}", name, value)
            return name
        if self._has_initial_values:
            raise NotApplicable("an array of registers would need initial values")
        old = crossing.loop.variable.name
        new, count = self._writer.edits.fresh(old), literal_value(bound)
        last = count - 1 if count else f"{bound if bound.isidentifier() else f'({bound})'}-1"
        self.declarations += [f"{kind} {name} [0:{last}];", f"integer {new};"]
        target = f"for ({new} = 0; {new} < {bound}; {new} = {new} + 1) {name}[{new}]"
        self._loads[target] = re.sub(rf"(?<![\w$.']){old}(?![\w$])", new, value)
        return name


def _type_of(parsed: Parsed, writer: Writer, crossing: Crossing) -> str:
    if crossing.like is None:
        return writer.variable
    like = Signal(parsed, crossing.like.name)
    if like.symbol is not crossing.like:
        raise NotApplicable(f"the cut would pass through a block's own `{like.name}`")
    if like.symbol.type.isEnum:
        raise NotApplicable(f"the cut would pass through the enum `{like.name}`")
    if (
        signal_of(crossing.expression)
        or crossing.expression.type.isSigned == like.symbol.type.isSigned
    ):
        return like.declaration(writer.variable, "").strip()
    # A part of a sum keeps the sign that it had there.
    unsigned = like.shape.removeprefix("signed").strip()
    if unsigned and not unsigned.startswith("["):
        raise NotApplicable(f"`{like.name}` has a named type, and the sum another sign")
    sign = " signed" if crossing.expression.type.isSigned else ""
    return f"{writer.variable}{sign} {unsigned}".strip()


def _name_for(crossing: Crossing) -> str:
    """Such as `valid_q`, or `a_b_product_q`."""
    expression, counter = crossing.expression, crossing.loop and crossing.loop.variable
    read = (name.symbol for name in mentions(expression) if name.symbol is not counter)
    names = list(dict.fromkeys(stem_of(signal.name) for signal in read))
    noun = [] if signal_of(expression) else [_NOUNS.get(operator_of(expression), "term")]
    stems = names if len(names) <= 2 else [names[0], "to", names[-1]]
    return "_".join([*stems, *noun, "q"])


def _reading(parsed: Parsed, value: str, register: str) -> str:
    """A synchronous reset travels with the data, and acts at once too unless outputs may settle."""
    reset = parsed.design.reset
    if not reset or value != reset.name or reset.settle_cycles:
        return register
    return f"({value} {'&&' if reset.active_low else '||'} {register})"
