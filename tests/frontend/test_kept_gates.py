"""A module of one gate with `keep_hierarchy` is one cell to the flow, and logic to the gate."""

import itertools
import re

import pytest

from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.frontend.kept_gates import expression_of, take_kept_gates, write_gate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.logic.tables import function_of
from evoharness.eda_flow.nangate45 import NANGATE45
from tests.gate.bench import block, edit, whole_gate

HEAD = "module block (input clk, p, q, r, s, output reg y);\n"
TAIL = "  always @(posedge clk) y <= all;\nendmodule\n"
BASELINE = f"{HEAD}  wire all = p & q | r & s;\n{TAIL}"
KEPT = f"""{HEAD}  wire low, high, all;
  nand2 one (low, p, q), two (high, r, s), three (all, low, high);
{TAIL}{write_gate("nand2", "1110")}
"""
INSIDE = edit(BASELINE, "p & q |", "({p, q} inside {2'b11}) |")


def cells(design, source, cache):
    netlist = BuiltinFlow(cache, NANGATE45).tier1(design, screen(source, synthesis=True)).netlist
    return [
        name for name in re.findall(r"(?m)^([A-Z]+\d*)_X", netlist) if name not in ("BUF", "DFF")
    ]


@pytest.mark.parametrize("baseline", [BASELINE, INSIDE], ids=["Yosys reads it", "slang does"])
def test_it_is_proved_and_each_instance_is_a_cell(baseline, cache):
    design = block(baseline)
    assert whole_gate(design, KEPT, cache).proof == "proved"
    assert cells(design, KEPT, cache) == ["NAND2"] * 3
    assert cells(design, edit(KEPT, "(* keep_hierarchy *) ", ""), cache) != ["NAND2"] * 3


@pytest.mark.parametrize(
    "change",
    [
        ("~(a & b)", "~(a | b)"),
        ("~(a & b)", "~a & b"),
        ("(high, r, s)", "(high, r, )"),
        ("(low, p, q)", "(low, p, all)"),
        ("(* keep_hierarchy *)", "(* blackbox *)\n(* keep_hierarchy *)"),
        ("(* keep", "module nand2 (output y, input a, b); assign y = a; endmodule\n(* keep"),
    ],
    ids=["another gate", "precedence", "an open pin", "a loop", "a black box", "a second body"],
)
def test_a_wrong_one_is_refused(change, cache):
    assert not whole_gate(block(BASELINE), edit(KEPT, *change), cache).accepted


def test_one_that_the_library_lacks_is_plain_logic(cache):
    source = edit(KEPT, "~(a & b)", "~a | ~b", "three (all, low, high)", "four (all, low, high)")
    source = edit(source, "one (low, p, q), ", "", "  nand2", "  odd one (low, ~p, q);\n  nand2")
    source += write_gate("odd", "1011") + "\n"
    assert whole_gate(block(BASELINE), source, cache).proof == "proved"


def test_only_a_form_with_each_input_once_is_taken():
    """`a ^ a` is X in a simulator where its truth table is 0."""
    text = f"module m; endmodule\n{write_gate('g', '0001')}\n"
    assert take_kept_gates(text).cell_map
    for value in ("a & b & (a ^ a)", "a & b | b & a", "a(b)", "a && b", "a"):
        assert take_kept_gates(edit(text, "a & b", value)).cell_map == ""


def test_what_is_written_for_a_table_is_read_as_that_table():
    written = 0
    for table in map("".join, itertools.product("01", repeat=8)):
        rows = itertools.product((0, 1), repeat=3)
        assert "".join(str(function_of(table)(Aig(), *row)) for row in rows) == table
        if expression_of(table):
            cell_map = take_kept_gates(f"module m; endmodule\n{write_gate('g', table)}").cell_map
            assert f"8'b{table[::-1]}" in cell_map
            written += 1
    assert written == 65
