"""A source with its comments and directives, elaborated by pyslang so that offsets hold."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pyslang import ast, parsing, syntax

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.preprocess import blank_translate_off
from evoharness.eda_flow.frontend.reading.choice import choose_reader
from evoharness.eda_flow.frontend.slang import Compiled, Node, find
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.eda_flow.frontend.verilog import PLAIN_NAME, masked
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.edits import Edits, Span

Kind = ast.SymbolKind


@dataclass(eq=False)
class Scope:
    """An instance of a module, or a block that a `generate` has made in one."""

    symbol: Node
    path: str
    """What the flattened names of its signals begin with, such as `u.lane[0].`."""
    parent: "Scope | None" = None
    """The scope around a block. A module has none."""
    repeats: bool = False
    """Whether it is one turn of a loop, or lies in one."""
    blocks: list["Scope"] = field(default_factory=list)

    @property
    def module(self) -> "Scope":
        return self.parent.module if self.parent else self

    def outwards(self) -> Iterator["Scope"]:
        """Itself, and the scopes around it, up to its module."""
        yield self
        yield from self.parent.outwards() if self.parent else ()

    def signals(self) -> dict[str, Node]:
        """Those that it declares itself, by their flattened names."""
        members = (member for member in self.symbol if member.kind in (Kind.Net, Kind.Variable))
        return {self.path + member.name: member for member in members}


@dataclass(frozen=True, eq=False)
class Assignment:
    """One statement that gives a signal, or a part of it, a value."""

    scope: Scope
    owner: Node
    """The `always` block, the `assign`, or the net whose declaration has the value."""
    expression: Node
    """The assignment; for a declaration, only the value."""


class Parsed:
    def __init__(self, design: Design, text: str, cache: Cache) -> None:
        self.design, self.text = design, text
        # pyslang counts bytes, and reads what a translate_off hides.
        visible = blank_translate_off(text).encode("ascii", "replace").decode()
        try:
            self._compiled = Compiled(
                visible, design.top, choose_reader(design, cache).reader.overrides
            )
        except Refusal as refusal:
            raise NotApplicable(f"its text cannot be edited: {refusal}") from refusal
        self.tree = self._compiled.tree
        self.modules: dict[str, Scope] = {}
        """Each instance by its path. The top's is empty."""
        self._enter(Scope(self._compiled.top, ""))

    def edits(self) -> Edits:
        """New names also avoid those in the parts of the user's files that the design lacks."""
        files = origin_of(self.design).contents.values()
        return Edits(self.text, (word for text in files for word in PLAIN_NAME.findall(text)))

    def span(self, node: Node) -> Span:
        """Of a piece of syntax or a token. What a macro has made spans the macro's use."""
        whole = node.range if isinstance(node, parsing.Token) else node.sourceRange
        start, end, sources = whole.start, whole.end, self._compiled.sources
        while sources.isMacroLoc(start):
            start = sources.getExpansionRange(start).start
        while sources.isMacroLoc(end):
            end = sources.getExpansionRange(end).end
        return Span(start.offset, end.offset)

    def is_written(self, node: Node) -> bool:
        """Whether it begins in the text itself, and not in a macro."""
        whole = node.range if isinstance(node, parsing.Token) else node.sourceRange
        return not self._compiled.sources.isMacroLoc(whole.start)

    def written(self, node: Node) -> str:
        """Its text on one line, with no comments."""
        start, end = self.span(node)
        kept = re.sub(r"//[^\n]*|/\*(?s:.*?)\*/", " ", self.text[start:end])
        return " ".join(kept.split())

    def locate(self, name: str) -> tuple[Scope, Node] | None:
        """The signal that has a flattened name, and the scope that declares it."""
        return self._signals.get(name)

    def assignments(self, name: str) -> list[Assignment]:
        """To a signal, in the order of the source. Those of `initial` blocks do not count."""
        found = self.locate(name)
        return self._assignments_in(found[0].module)[found[1].hierarchicalPath] if found else []

    @cached_property
    def code(self) -> str:
        """The text with spaces for its comments and strings."""
        return masked(self.text)

    @cached_property
    def _signals(self) -> dict[str, tuple[Scope, Node]]:
        scopes = (scope for module in self.modules.values() for scope in _within(module))
        return {name: (s, signal) for s in scopes for name, signal in s.signals().items()}

    @cached_property
    def _assigned(self) -> dict[Scope, defaultdict[str, list[Assignment]]]:
        return {}

    def _assignments_in(self, module: Scope) -> defaultdict[str, list[Assignment]]:
        if module not in self._assigned:
            found = self._assigned[module] = defaultdict(list)
            for scope in _within(module):
                for owner in scope.symbol:
                    for signal, expression in _assigned_by(owner):
                        found[signal.hierarchicalPath].append(Assignment(scope, owner, expression))
        return self._assigned[module]

    def _enter(self, scope: Scope) -> None:
        if scope.parent is None:
            self.modules[scope.path] = scope
        for member in scope.symbol:
            if member.kind == Kind.Instance and member.isModule:
                self._enter(Scope(member.body, f"{scope.path}{member.name}."))
            elif member.kind == Kind.GenerateBlock and not member.isUninstantiated:
                path = f"{scope.path}{member.externalName}."
                scope.blocks.append(Scope(member, path, scope, scope.repeats))
            elif member.kind == Kind.GenerateBlockArray:
                for block in member.entries:
                    path = f"{scope.path}{member.externalName}[{int(block.arrayIndex)}]."
                    scope.blocks.append(Scope(block, path, scope, repeats=True))
        for block in scope.blocks:
            self._enter(block)


def parts_of(target: Node) -> list[Node]:
    """The signals, or selects of them, that the left side of an assignment joins."""
    if target.kind == ast.ExpressionKind.Concatenation:
        return [part for operand in target.operands for part in parts_of(operand)]
    return [target]


def children(nodes: Node) -> list[Node]:
    """A list of syntax, without the commas."""
    return [node for node in nodes if isinstance(node, syntax.SyntaxNode)]


def _within(scope: Scope) -> Iterator[Scope]:
    yield scope
    for block in scope.blocks:
        yield from _within(block)


def _assigned_by(owner: Node) -> Iterator[tuple[Node, Node]]:
    if owner.kind == Kind.Net and owner.initializer:
        yield owner, owner.initializer
    elif owner.kind == Kind.ContinuousAssign or (
        owner.kind == Kind.ProceduralBlock and owner.procedureKind.name.startswith("Always")
    ):
        for expression in find(owner, ast.ExpressionKind.Assignment):
            for part in parts_of(expression.left):
                if signal := part.getSymbolReference():
                    yield signal, expression
