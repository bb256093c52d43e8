"""Collects changes to a text by their offsets in it, and makes them all at once."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from evoharness.eda_flow.frontend.verilog import PLAIN_NAME
from evoharness.eda_flow.rewrites.circuit import NotApplicable


class Span(NamedTuple):
    start: int
    end: int


class Edits:
    def __init__(self, text: str, taken: Iterable[str] = ()) -> None:
        """No new name will be a word of `text`, or one of `taken`."""
        self.text = text
        self._taken = {*PLAIN_NAME.findall(text), *taken}
        self._changes: list[tuple[Span, str]] = []

    def fresh(self, wanted: str) -> str:
        name = base = re.sub(r"\W+", "_", wanted, flags=re.ASCII).strip("_")
        number = 1
        while name in self._taken:
            number += 1
            name = f"{base}{number}"
        self._taken.add(name)
        return name

    def replace(self, span: Span, new: str) -> None:
        self._changes.append((span, new))

    def insert(self, offset: int, new: str) -> None:
        """Insertions at one offset keep their order."""
        self.replace(Span(offset, offset), new)

    def indent_at(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip())]

    def add_before(self, offset: int, lines: Iterable[str], indent: str | None = None) -> None:
        """On lines of their own. The line at `offset` is broken only if something precedes it."""
        start, own = self.text.rfind("\n", 0, offset) + 1, self.indent_at(offset)
        block = _indented(lines, own if indent is None else indent)
        if self.text[start:offset].strip():
            self.insert(offset, f"\n{block}{own}")
        else:
            self.insert(start, block)

    def add_after(self, offset: int, lines: Iterable[str], indent: str) -> None:
        """On lines of their own, after any comment that ends the line at `offset`."""
        if rest := re.compile(r"[ \t]*(//.*)?\n").match(self.text, offset):
            self.insert(rest.end(), _indented(lines, indent))
        else:
            self.insert(offset, f"\n{_indented(lines, indent)}{indent}")

    def result(self) -> str:
        parts, done = [], 0
        for (start, end), new in sorted(self._changes, key=lambda change: change[0]):
            if start < done:
                raise NotApplicable("two of its changes are to the same statement")
            parts += [self.text[done:start], new]
            done = end
        return "".join([*parts, self.text[done:]])


def _indented(lines: Iterable[str], indent: str) -> str:
    return "".join(f"{indent}{line}\n" if line else "\n" for line in lines)
