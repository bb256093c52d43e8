"""Finds statements that a simulator and a synthesiser would take differently.

Icarus shows these by running a source. It cannot run all SystemVerilog, and its clock is so slow
that no delay counts.
"""

import re
from collections.abc import Iterator

from pyslang import ast, syntax

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.frontend.reading.choice import choose_reader
from evoharness.eda_flow.frontend.slang import Compiled, Node, find
from evoharness.eda_flow.frontend.verilog import quote_line
from evoharness.eda_flow.refusal import Refusal, listed

Kind, Expression, Syntax = ast.SymbolKind, ast.ExpressionKind, syntax.SyntaxKind
_HABITUAL_DELAYS = ("#0", "#1")


def check_hazards(design: Design, text: str, cache: Cache) -> None:
    """A candidate may have only those of the baseline."""
    if found := _hazards(design, text, cache):
        known = _hazards(design, elaborate_baseline(design, cache).text, cache)
        if new := [
            f"{quote_line(text, line)}: {what}."
            for what, line in found.items()
            if what not in known
        ]:
            raise Refusal("source", listed(new))


def baseline_hazards(design: Design, cache: Cache) -> list[str]:
    source = elaborate_baseline(design, cache)
    text, said = source.text, "\n".join(source.warnings)
    undeclared = [
        f"`{name}` is not declared, so it is a wire of one bit."
        for name in dict.fromkeys(re.findall(r"`\\(\w+)' is implicitly declared", said))
    ]
    return undeclared + [
        f"{quote_line(text, line)}: {what}. Designs are compared by what synthesis makes of it."
        for what, line in _hazards(design, text, cache).items()
        if not what.startswith("the delay")
    ]


def _hazards(design: Design, text: str, cache: Cache) -> dict[str, int]:
    """Each in words, with its line."""
    choice = choose_reader(design, cache)

    def search() -> dict[str, int]:
        compiled = Compiled(text, design.top, choice.reader.overrides)
        found = [*_delays(compiled), *(() if choice.icarus_reads else _races(compiled))]
        return {
            what: compiled.sources.getLineNumber(node.sourceRange.start) for what, node in found
        }

    return cache.get("gate.hazards", [choice, text], dict[str, int], search)


def _delays(compiled: Compiled) -> Iterator[tuple[str, Node]]:
    for node in find(compiled.tree.root, Syntax.DelayControl, Syntax.Delay3):
        if (delay := "".join(str(node).split())) not in _HABITUAL_DELAYS:
            yield f"the delay {delay} acts only in simulation", node


def _races(compiled: Compiled) -> Iterator[tuple[str, Node]]:
    top = compiled.top
    blocks = [
        b for b in find(top, Kind.ProceduralBlock) if b.procedureKind.name.startswith("Always")
    ]
    everywhere = [name.symbol.hierarchicalPath for name in find(top, Expression.NamedValue)]
    for block in blocks:
        timing = block.body.timing if block.body.kind == ast.StatementKind.Timed else None
        events = find(timing.syntax, Syntax.SignalEventExpression) if timing else []
        names = find(block.body.stmt if timing else block.body, Expression.NamedValue)
        writes = [w for w in find(block.body, Expression.Assignment) if not w.isNonBlocking]
        first = {n.symbol.name: w for w in reversed(writes) for n in _targets(w.left)}
        signals = [name for name in names if name.symbol.kind in (Kind.Net, Kind.Variable)]
        if any(event.edge for event in events):
            own = [name.symbol.hierarchicalPath for name in names]
            for name in signals:
                path = name.symbol.hierarchicalPath
                if name.symbol.name in first and own.count(path) < everywhere.count(path):
                    yield (
                        f"`{name.symbol.name}` is assigned with = at an edge, and read elsewhere",
                        name,
                    )
            continue
        waited = (
            {name.symbol.name for name in find(timing, Expression.NamedValue)} if events else None
        )
        for name in signals:
            write = first.get(word := name.symbol.name)
            if write and name.sourceRange.end.offset <= write.sourceRange.start.offset:
                if not _is_declared_in(name.symbol, block):
                    yield f"`{word}` is read before its block assigns it", name
            elif waited is not None and not write and word not in waited:
                yield f"`{word}` is missing from the sensitivity list", name
    woken = [b for b in blocks if b.procedureKind.name == "Always" and "edge" not in str(b.syntax)]
    for owner in (*woken, *find(top, Kind.ContinuousAssign, Kind.Net)):
        for call in (c for c in find(owner, Expression.Call) if not c.isSystemCall):
            for name in find(call.subroutine.body, Expression.NamedValue):
                if name.symbol.kind in (Kind.Net, Kind.Variable) and not _is_declared_in(
                    name.symbol, call.subroutine
                ):
                    read = f"`{call.subroutineName}` reads `{name.symbol.name}`"
                    yield f"{read}, which does not wake it", call


def _targets(left: Node) -> list[Node]:
    """The names that are assigned, without those in their selects."""
    if left.kind == Expression.Concatenation:
        return [name for part in left.operands for name in _targets(part)]
    return find(left, Expression.NamedValue)[:1]


def _is_declared_in(signal: Node, owner: Node) -> bool:
    span = owner.syntax.sourceRange
    return bool(span.start.offset <= signal.location.offset <= span.end.offset)
