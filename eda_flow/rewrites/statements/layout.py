"""Adds statements and declarations in the style of the text around them."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from evoharness.eda_flow.frontend.slang import Node
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.expressions import Syntax

_CONTAINERS = (Syntax.ModuleDeclaration, Syntax.GenerateBlock, Syntax.GenerateRegion)


class Change(NamedTuple):
    text: str
    """The whole new source."""
    description: str


class Writer:
    """Edits one module. In the lines that it is given, a leading tab is one level of indent."""

    def __init__(self, parsed: Parsed, module: Node) -> None:
        self.parsed, self.module, self.edits = parsed, module, parsed.edits()
        code = parsed.code[slice(*parsed.span(module))]
        self.step = _indent_step(code)
        self.variable = "logic" if re.search(r"\blogic\b", code) else "reg"
        self.clocked = "always_ff" if re.search(r"\balways_ff\b", code) else "always"

    def declare_after(self, members: list[Node], lines: list[str]) -> None:
        """After the last of these. A port or a parameter in the header stands for the header."""
        last = max(map(member_of, members), key=lambda member: self.parsed.span(member).end)
        is_header = last.kind == Syntax.ModuleHeader
        indent = self._indent(self.module.members[0] if is_header else last)
        self.edits.add_after(self.parsed.span(last).end, self._styled(lines), indent)

    def add_before(self, member: Node, lines: list[str]) -> None:
        """Above the comment lines that introduce it."""
        text, offset = self.parsed.text, self.parsed.span(member).start
        if not text[(start := text.rfind("\n", 0, offset) + 1) : offset].strip():
            offset = start
            while text[(above := text.rfind("\n", 0, offset - 1) + 1) : offset].strip()[:2] == "//":
                offset = above
        self.edits.add_before(offset, self._styled(lines), self._indent(member))

    def add_at_end(self, lines: list[str]) -> None:
        end = self.parsed.span(self.module.endmodule).start
        self.edits.add_before(end, self._styled(lines), self._indent(self.module.members[-1]))

    def add_beside(self, statement: Node, lines: list[str]) -> None:
        """So that they run whenever the statement does, just after it."""
        start, end = self.parsed.span(statement)
        in_block = statement.parent.kind == Syntax.SequentialBlockStatement
        if not self._begins_line(start):
            self.edits.insert(start, "" if in_block else "begin ")
            self.edits.insert(end, " ".join(["", *lines, *([] if in_block else ["end"])]))
        elif in_block:
            self.edits.add_after(end, lines, self._indent(statement))
        else:
            outer = self._open(statement)
            inner = self._indent(statement)
            self.edits.add_after(end, [*(inner + line for line in lines), f"{outer}end"], "")

    def add_first(self, body: Node, lines: list[str]) -> None:
        """At the top of a block's body. Call it last, since its `end` must follow any other."""
        if body.kind == Syntax.SequentialBlockStatement:
            declarations = [item for item in body.items if item.kind == Syntax.DataDeclaration]
            opening = [body.blockName or body.begin, *declarations][-1]
            first = body.items[len(declarations)]
            if self._begins_line(self.parsed.span(first).start):
                self.edits.add_after(self.parsed.span(opening).end, lines, self._indent(first))
            else:
                self.edits.insert(self.parsed.span(first).start, " ".join([*lines, ""]))
            return
        start, end = self.parsed.span(body)
        outer = self._open(body)
        if self._begins_line(start):
            self.edits.add_before(start, lines)
        else:
            inner = outer + self.step
            added = "".join(f"\n{inner}{line}" for line in lines)
            self.edits.insert(self._end_before(body), f"{added}\n{inner[:-1]}")
        self.edits.add_after(end, ["end"], outer)

    def _open(self, statement: Node) -> str:
        """Puts a `begin` before a statement, and gives the indent for its `end`."""
        offset = self._end_before(statement)
        self.edits.insert(offset, " begin")
        return self.edits.indent_at(offset)

    def _end_before(self, statement: Node) -> int:
        return len(self.parsed.code[: self.parsed.span(statement).start].rstrip())

    def _begins_line(self, offset: int) -> bool:
        return self.parsed.text[:offset].rstrip(" \t").endswith("\n")

    def _indent(self, node: Node) -> str:
        return self.edits.indent_at(self.parsed.span(node).start)

    def _styled(self, lines: list[str]) -> list[str]:
        return [re.sub(r"^\t+", lambda tabs: self.step * len(tabs[0]), line) for line in lines]


def member_of(node: Node) -> Node:
    """The item of a module or of a `generate` block that holds a piece of syntax."""
    while node.parent is not None and node.parent.kind not in _CONTAINERS:
        node = node.parent
    return node


def derived_name(name: str, ending: str) -> str:
    """`count_reg` and `is_zero` give `count_is_zero_reg`."""
    stem = stem_of(name)
    return f"{stem}_{ending}{name[len(stem) :]}"


def stem_of(name: str) -> str:
    """Without the ending that marks a register."""
    return re.sub(r"_(reg|q\d*|r|ff)$", "", name)


def _indent_step(code: str) -> str:
    indents = re.findall(r"(?m)^[ \t]*(?=\S)", code)
    steps = Counter(b[len(a) :] for a, b in pairwise(indents) if b != a and b.startswith(a))
    return steps.most_common(1)[0][0] if steps else "  "
