"""Modules of one gate that synthesis is told to keep whole, so that each becomes one cell.

The reader turns every instance of one into a `$lut`, which no source can make in any other way.
"""

import ast
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from evoharness.eda_flow.frontend.verilog import blank, masked
from evoharness.eda_flow.logic.tables import MOST_INPUTS, cover, inputs_of

PINS = "abcdef"
_GATE = re.compile(
    r"(?<=\sendmodule)\s+\(\* keep_hierarchy \*\) +module (?P<name>[A-Za-z_]\w*) "
    r"(?P<ports>\(output wire y, input wire (?P<pins>a(?:, [b-f])+)\);)"
    r" assign y = (?P<value>[a-f~&|^?:() ]{1,80}); endmodule(?=\s|\Z)",
    re.ASCII,
)
_SPECIAL = {"0110": "a ^ b", "1001": "~(a ^ b)", "00011011": "c ? b : a"}
_SPECIAL_NAMES = {"0110": "xor2", "1001": "xnor2", "00011011": "mux2"}


class KeptGates(NamedTuple):
    text: str
    """The source without them."""
    boxes: str
    """A black box for each."""
    cell_map: str
    """For Yosys's `techmap`."""


def take_kept_gates(text: str) -> KeptGates:
    boxes, cell_map = list[str](), list[str]()
    declared = Counter(
        re.findall(
            r"module\s+(?:automatic\s+|static\s+)?\\?([\w$]+)",
            masked(text).replace("endmodule", ""),
        )
    )

    def taken(found: re.Match[str]) -> str:
        pins = found["pins"].split(", ")
        table = _table_of(found["value"], "".join(pins))
        if not table or declared[found["name"]] > 1:
            return found[0]
        header = f"module {found['name']} {found['ports']}"
        settings = f".WIDTH({len(pins)}), .LUT({len(table)}'b{table[::-1]})"
        instance = rf"\$lut #({settings}) _TECHMAP_REPLACE_ (.A({{{found['pins']}}}), .Y(y));"
        boxes.append(f"(* blackbox *) {header} endmodule\n")
        cell_map.append(f"{header} {instance} endmodule\n")
        return blank(found[0])

    return KeptGates(_GATE.sub(taken, text), "".join(boxes), "".join(cell_map))


def table_of_cell(parameters: Mapping[str, str]) -> str:
    """Of a `$lut`, whose first input is the last bit of its pin A."""
    return parameters["LUT"][::-1]


def as_expressions(tables: Iterable[str]) -> str:
    """A map with which Yosys writes each `$lut` so that it passes X on as its module does."""
    lines = [
        '(* techmap_celltype = "$lut" *) module gate (A, Y);',
        "parameter WIDTH = 0, LUT = 0; input [WIDTH-1:0] A; output Y;",
    ]
    for table in sorted(tables):
        count, (cubes, inverted) = inputs_of(table), cover(table)
        terms = (
            [f"{'~' * (c == '0')}A[{count - 1 - i}]" for i, c in enumerate(cube) if c != "-"]
            for cube in cubes
        )
        value = f"{'~' * inverted}({' | '.join(map(' & '.join, terms))})"
        lines.append(
            f"if (WIDTH == {count} && LUT == {len(table)}'b{table[::-1]}) assign Y = {value};"
        )
    return "\n".join([*lines, "endmodule\n"])


def write_gate(name: str, table: str) -> str:
    pins, value = ", ".join(PINS[: inputs_of(table)]), expression_of(table)
    header = f"(* keep_hierarchy *) module {name} (output wire y, input wire {pins});"
    return f"{header} assign y = {value}; endmodule"


@functools.cache
def expression_of(table: str) -> str | None:
    """None if it cannot be written with each input once."""
    if table in _SPECIAL:
        return _SPECIAL[table]
    if not 1 < inputs_of(table) <= MOST_INPUTS:
        return None
    cubes, inverted = cover(table)
    inner, outer, plain = "&", "|", "1"
    if not any("1" in cube for cube in cubes):
        inner, outer, plain, inverted = "|", "&", "0", not inverted
    groups = [
        f" {inner} ".join(
            "~" * (c != plain) + pin for c, pin in zip(cube, PINS, strict=False) if c != "-"
        )
        for cube in cubes
    ]
    value = f" {outer} ".join(f"({g})" if " " in g and len(groups) > 1 else g for g in groups)
    value = f"~({value})" if inverted else value
    return value if _table_of(value, PINS[: inputs_of(table)]) == table else None


def kind_of(table: str) -> str:
    """Such as `nand3` or `aoi21`."""
    if table in _SPECIAL:
        return _SPECIAL_NAMES[table]
    value = expression_of(table) or ""
    inverted, body = value.startswith("~("), value.removeprefix("~(")
    if "(" not in body:
        name = f"{'n' * inverted}{'and' if '&' in body else 'or'}{inputs_of(table)}"
    else:
        ands_first = bool(re.search(r"\([^()]*&[^()]*\)", body))
        sizes = sorted(len(re.findall("[a-f]", g)) for g in body.split("|" if ands_first else "&"))
        name = f"{'ao' if ands_first else 'oa'}{'i' * inverted}{''.join(map(str, sizes[::-1]))}"
    return name + "b" * body.count("~")


def _table_of(value: str, pins: str) -> str | None:
    """Only a form that reads each input once shows X just where its truth table does."""
    if "".join(sorted(re.findall("[a-f]", value))) != pins or not PINS.startswith(pins):
        return None
    if special := [table for table, text in _SPECIAL.items() if text == value]:
        return special[0]
    rows = [
        dict(zip(pins, row, strict=True)) for row in itertools.product((0, 1), repeat=len(pins))
    ]
    try:
        tree = ast.parse(value.strip(), mode="eval").body
        return "".join(str(_evaluated(tree, row)) for row in rows)
    except (SyntaxError, ValueError):
        return None


def _evaluated(node: ast.expr, values: dict[str, int]) -> int:
    """Python ranks `~`, `&` and `|` as Verilog does."""
    match node:
        case ast.Name(name) if name in values:
            return values[name]
        case ast.UnaryOp(ast.Invert(), operand):
            return 1 - _evaluated(operand, values)
        case ast.BinOp(left, ast.BitAnd(), right):
            return _evaluated(left, values) & _evaluated(right, values)
        case ast.BinOp(left, ast.BitOr(), right):
            return _evaluated(left, values) | _evaluated(right, values)
    raise ValueError("it is no plain gate")
