"""Turns a Yosys sum of products into gates: rows of bits, 3:2 compressors, a Kogge-Stone adder.

Yosys can do this too, but the order of its rows follows its version and the signals' names, and
that order alone moves a small multiplier's delay by a tenth. This one is fixed, and is the order
that OpenROAD-flow-scripts uses: partial products from the top down, then the plain addends.
"""

from collections.abc import Callable, Iterator, Sequence

from evoharness.eda_flow.frontend.module import Cell
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.frontend.wiring import GATES, Wiring

Emit = Callable[[str, Bit, Bit], Bit]
"""Adds a gate, named by its Yosys type, on two operands."""


def expand_sums(wiring: Wiring) -> None:
    def emit(kind: str, a: Bit, b: Bit) -> Bit:
        net = -1 - len(wiring.gates)
        wiring.gates[net] = (GATES[kind], (a, b))
        return net

    for net, cell in list(wiring.others.items()):
        if cell.kind == "$macc_v2" and net in wiring.others:
            a, b, carry_in = _compressed(*_rows(cell, emit), emit)
            total = _kogge_stone(a, b, carry_in, emit)
            rows = [(bit, 1 << place) for row in (a, b) for place, bit in enumerate(row)]
            wiring.adders.append((total, [*rows, (carry_in, 1)]))
            for bit, result in zip(cell.result, total, strict=True):
                wiring.gates[bit] = (GATES["$_BUF_"], (result,))
                del wiring.others[bit]


def _rows(cell: Cell, emit: Emit) -> tuple[list[list[Bit]], list[Bit]]:
    """The rows that a `$macc_v2` cell adds, and further bits of the lowest column."""
    width = len(cell.pins["Y"])
    products: list[list[Bit]] = []
    addends: list[list[Bit]] = []

    def add(rows: list[list[Bit]], row: list[Bit], negated: bool) -> None:
        rows.append([emit("$_XOR_", bit, "1") for bit in row] if negated else row)
        if negated:
            addends.append(_extended(["1"], False, width))

    for (a, signed, negated), (b, _, _) in zip(_terms(cell, "A"), _terms(cell, "B"), strict=True):
        a, b = (b, a) if len(a) < len(b) else (a, b)
        for shift, factor in enumerate(b[:width]):
            row = _extended(a, signed, width - shift)
            if signed and shift == len(b) - 1:
                # The sign bit's weight is negative, and -a is ~a + 1.
                row = [emit("$_XOR_", bit, "1") for bit in row]
                add(addends, _extended([*["0"] * shift, factor], False, width), negated)
            add(products, [emit("$_AND_", bit, factor) for bit in [*["0"] * shift, *row]], negated)
    for c, signed, negated in _terms(cell, "C"):
        add(addends, _extended(c, signed, width), negated)
    return _pack([*reversed(products), *addends], width)


def _terms(cell: Cell, port: str) -> Iterator[tuple[list[Bit], bool, bool]]:
    """Each operand on a port: its bits, whether it is signed, and whether it is subtracted."""
    kind = "ADDEND" if port == "C" else "PRODUCT"
    count, widths, signed, negated = (
        int(cell.parameters[name].replace("x", "0") or "0", 2)
        for name in (f"N{kind}S", f"{port}_WIDTHS", f"{port}_SIGNED", f"{kind}_NEGATED")
    )
    bits = cell.pins[port]
    for index in range(count):
        width = widths >> 16 * index & 0xFFFF
        yield bits[:width], bool(signed >> index & 1), bool(negated >> index & 1)
        bits = bits[width:]


def _extended(bits: Sequence[Bit], signed: bool, width: int) -> list[Bit]:
    return [*bits, *[bits[-1] if signed and bits else "0"] * width][:width]


def _pack(rows: list[list[Bit]], width: int) -> tuple[list[list[Bit]], list[Bit]]:
    """Closes the gaps in each column. Bits of the lowest may instead be each adder's carry-in."""
    columns = [[row[place] for row in rows if row[place] != "0"] for place in range(width)]
    height = max(2, len(columns[0]) // 2 + 1, *map(len, columns[1:]))
    packed = zip(*(_extended(column, False, height) for column in columns), strict=True)
    return [list(row) for row in packed], columns[0][height:]


def _compressed(
    rows: list[list[Bit]], carries_in: list[Bit], emit: Emit
) -> tuple[list[Bit], list[Bit], Bit]:
    """Two rows, and a carry into their adder."""

    def carry_in() -> Bit:
        return carries_in.pop() if carries_in else "0"

    while len(rows) > 2:
        whole = len(rows) - len(rows) % 3
        compressed: list[list[Bit]] = []
        for first in range(0, whole, 3):
            sums, carries = [], [carry_in()]
            for a, b, c in zip(*rows[first : first + 3], strict=True):
                half = emit("$_XOR_", a, b)
                sums.append(emit("$_XOR_", half, c))
                carries.append(emit("$_OR_", emit("$_AND_", a, b), emit("$_AND_", half, c)))
            compressed += sums, carries[:-1]
        rows = compressed + rows[whole:]
    return rows[0], rows[1], carry_in()


def _kogge_stone(a: list[Bit], b: list[Bit], carry_in: Bit, emit: Emit) -> list[Bit]:
    halves = [emit("$_XOR_", *pair) for pair in zip(a, b, strict=True)]
    carries = [emit("$_AND_", *pair) for pair in zip(a, b, strict=True)]
    carries[0] = emit("$_OR_", carries[0], emit("$_AND_", halves[0], carry_in))
    passes = list(halves)
    for level in range((len(a) - 1).bit_length()):
        for place in reversed(range(2**level, len(a))):
            passed = emit("$_AND_", passes[place], carries[place - 2**level])
            carries[place] = emit("$_OR_", carries[place], passed)
            passes[place] = emit("$_AND_", passes[place], passes[place - 2**level])
    return [emit("$_XOR_", *pair) for pair in zip(halves, [carry_in, *carries], strict=False)]
