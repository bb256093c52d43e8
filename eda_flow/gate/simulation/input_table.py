"""Reads the user's CSV table of inputs into one row of bits for each cycle."""

import csv
import io
import re
from collections.abc import Mapping
from typing import NamedTuple

from evoharness.errors import UsageError

MAX_USER_CYCLES = 50_000
_COUNTERS = ("cycle", "")
"""Columns that only number the rows. The one with no name is a data frame's index."""

Cycle = dict[str, str]
"""For each input that has a column, its bits from the least significant, as 0, 1 or x."""


class _Row(NamedTuple):
    place: str
    cells: list[str]


def read_table(table: str, widths: Mapping[str, int], clock: str | None) -> list[Cycle]:
    """`widths` has every input, the clock too."""
    header, lines = _split(table)
    counters = [name for name in header if name not in widths and name.lower() in _COUNTERS]
    for name in header:
        if name not in counters and (name not in widths or header.count(name) > 1):
            raise UsageError(
                f"The stimulus has a column {name!r}. Its first line must name the columns, and "
                f"each column one input, once: {', '.join(widths)}."
            )
    rows = _rows(lines, len(header))
    for column, name in enumerate(header):
        if name in counters:
            _check_counter(name, column, rows)
    cycles = [
        {
            name: _bits(cell, widths[name], f"{row.place}, {name}")
            for name, cell in zip(header, row.cells, strict=True)
            if name in widths
        }
        for row in rows
    ]
    if clock in header:
        cycles = _at_rising_edges(cycles, rows, clock)
    if len(cycles) > MAX_USER_CYCLES:
        raise UsageError(f"The stimulus is over the limit of {MAX_USER_CYCLES:,} cycles.")
    if not cycles:
        raise UsageError("The stimulus has no rows.")
    return cycles


def _split(table: str) -> tuple[list[str], list[_Row]]:
    """The header and the lines below it, without the empty rows around the table."""
    # No port's name holds a separator, so the header says which is in use.
    separator = re.match(r"\s*[^,;\t\n]*([,;\t]?)", table)
    delimiter = (separator and separator[1]) or ","
    reader = csv.reader(io.StringIO(table), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines = [
            _Row(f"Line {reader.line_num} of the stimulus", [cell.strip() for cell in cells])
            for cells in reader
        ]
    except csv.Error as error:
        raise UsageError(f"Line {reader.line_num} of the stimulus is not CSV: {error}.") from None
    filled = [index for index, line in enumerate(lines) if any(line.cells)]
    if not filled:
        return [], []
    (_, header), *rows = lines[filled[0] : filled[-1] + 1]
    return header, rows


def _rows(lines: list[_Row], columns: int) -> list[_Row]:
    """A blank line is skipped, but in a single column, where it is an empty cell."""
    if columns == 1:
        rows = [_Row(place, cells or [""]) for place, cells in lines]
    else:
        rows = [line for line in lines if line.cells not in ([], [""])]
    for place, cells in rows:
        if len(cells) != columns:
            raise UsageError(f"{place} has {len(cells)} values for {columns} columns.")
        if len(cells) > 1 and not any(cells):
            raise UsageError(
                f"{place} has only empty cells. Delete it, or write x in it for a random cycle."
            )
    return rows


def _check_counter(name: str, column: int, rows: list[_Row]) -> None:
    """Rows that skip cycles would be played too early."""
    counts = [row.cells[column] for row in rows]
    if not any(counts):
        return
    first = int(counts[0]) if counts[0].isdecimal() else 0
    for expected, (row, count) in enumerate(zip(rows, counts, strict=True), first):
        if not count.isdecimal() or int(count) != expected:
            raise UsageError(
                f"{row.place} has {count!r} in the column {name!r}, which is no input and so must "
                "count up by one. Give a row for each cycle."
            )


def _at_rising_edges(cycles: list[Cycle], rows: list[_Row], clock: str) -> list[Cycle]:
    """A table whose clock toggles has a row for each phase, or for each change."""
    if len({cycle[clock] for cycle in cycles}) == 1:
        return cycles
    edges = cycles[:1] if cycles and cycles[0][clock] == "1" else []
    for before, after, row in zip(cycles, cycles[1:], rows[1:], strict=False):
        if before[clock] != "1" and after[clock] == "1":
            if before | {clock: "1"} != after:
                raise UsageError(
                    f"{row.place} changes an input as the clock {clock} rises, so the edge could "
                    f"take either value. Remove the column {clock}, and give a row for each cycle."
                )
            edges.append(after)
    return edges


def _bits(cell: str, width: int, place: str) -> str:
    # A data frame writes 12 as 12.0, which is exact up to 15 digits.
    value = re.sub(r"^(-?\d{1,15})\.0+$", r"\1", cell.lower())
    if value in ("", "x"):
        return "x" * width
    if re.fullmatch(rf"0b[01xz]{{{width}}}", value):
        return value[:1:-1].replace("z", "x")
    try:
        number = int(value, 10 if value.lstrip("+-").isdecimal() else 0)
    except ValueError:
        raise UsageError(f"{place}: {cell!r} is not a number such as 12, 0xc or 0b1100.") from None
    if number > 1 and re.fullmatch(rf"0[01]{{{width - 1}}}", value):
        raise UsageError(f"{place}: {cell} could be binary or decimal. Write 0b{cell} or {number}.")
    if not -(2 ** (width - 1)) <= number < 2**width:
        raise UsageError(f"{place}: {cell} does not fit {width} bits.")
    return f"{number % (1 << width):0{width}b}"[::-1]
