"""What the built-in flow needs to know of each Nangate45 cell, read from the Liberty file."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from evoharness.eda_flow.nangate45 import liberty_path


@dataclass(frozen=True)
class Cell:
    name: str
    area_um2: float
    inputs: tuple[str, ...]
    outputs: dict[str, str]
    """Each output pin's function, as Liberty writes it."""
    text: str


@dataclass(frozen=True)
class Library:
    header: str
    cells: dict[str, Cell]

    def subset(self, names: Iterable[str]) -> str:
        """A Liberty file of these cells alone, which a tool reads in a fraction of the time."""
        return self.header + "".join(self.cells[name].text for name in sorted(names)) + "}\n"


@functools.cache
def library() -> Library:
    header, *texts = liberty_path().read_text().rpartition("}")[0].split("  cell (")
    cells = [_cell(text) for text in texts]
    return Library(header, {cell.name: cell for cell in cells})


def _cell(text: str) -> Cell:
    head, *pins = text.split("\tpin (")
    inputs, outputs = [], {}
    for pin in pins:
        name = pin[: pin.index(")")]
        if _attribute(pin, "direction") == "input":
            inputs.append(name)
        else:
            outputs[name] = _attribute(pin, "function")
    return Cell(
        text[: text.index(")")],
        float(_attribute(head, "area")),
        tuple(inputs),
        outputs,
        f"  cell ({text}",
    )


def _attribute(text: str, name: str) -> str:
    found = re.search(rf'\t{name}\s*: "?([^";]*)', text)
    return found[1] if found else ""
