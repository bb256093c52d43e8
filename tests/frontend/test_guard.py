"""A guarded source elaborates at the values at which it is checked, and at no others."""

import pytest

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.guard import guard_parameters
from evoharness.eda_flow.refusal import Refusal
from tests.elaborating import elaborates

BODY = "(input [7:0] d, output p);\n  assign p = ^d;\n"
PLAIN = f"module par #(parameter W = 8) {BODY}endmodule\n"
MISSING = "par_was_checked_at_other_parameter_values"
GUARD = f"generate if ((W != 8) !== 1'b0) begin {MISSING} stop (); end endgenerate "
HELPER = "module helper #(parameter W = 1) (input a, output y); assign y = a; endmodule\n"
RECURSIVE = """\
module par #(parameter W = 8) (input [W-1:0] d, output p);
  generate if (W == 1) assign p = d; else begin : halves
    wire low, high;
    par #(W / 2) a (d[W/2-1:0], low);
    par #(.W(W / 2)) b (d[W-1:W/2], high);
    assign p = low ^ high;
  end endgenerate
endmodule
"""


def before_end(text):
    return PLAIN.replace("endmodule", f"{text}endmodule")


SOURCES = {
    "plain": PLAIN,
    "comments": "// module par; endmodule\n" + before_end("/* endmodule */ // endmodule\n") + "//",
    "several modules": HELPER + PLAIN + HELPER.replace("helper", "par_2"),
    "not ANSI": "module par (d, p); parameter W = 8; input [W-1:0] d; output p;\n"
    "assign p = ^d;endmodule",
    "escaped": PLAIN.replace("par ", "\\par ").replace("assign", "wire \\endmodule ; assign"),
    "macro value": "`define WIDTH 8\n" + PLAIN.replace("= 8", "= `WIDTH"),
    "macro name": "`define NAME par\n" + PLAIN.replace("module par", "module `NAME"),
    "macro end": "`define END endmodule\n" + PLAIN.replace("endmodule", "`END"),
    "two definitions": f"`ifdef SYNTHESIS\n{PLAIN}`else\n{PLAIN}`endif\n",
    "two ends": before_end("`ifdef SYNTHESIS\n") + "`else\nendmodule\n`endif\n",
    "recursive": RECURSIVE,
    "guard in a comment": before_end(f"// {GUARD}\n"),
    "guard for one tool": before_end(f"`ifdef SYNTHESIS\n{GUARD}\n`endif\n"),
    "guard of nothing": before_end(GUARD.replace("W != 8", "8 != 8")),
    "guard whose module exists": f"{before_end(GUARD)}module {MISSING}; endmodule\n",
}


def guarded(source, cache, **parameters):
    design = Design(name="par", top="par", baseline=source, clock=None, parameters=parameters)
    text = guard_parameters(design, source, cache)
    assert guard_parameters(design, text, cache) == text
    return text


@pytest.mark.parametrize("name", SOURCES)
def test_any_source_gets_a_guard_that_both_tools_obey(name, cache, tmp_path):
    text = guarded(SOURCES[name], cache)
    assert elaborates(text, "par", ".W(8)", tmp_path) == {"icarus", "yosys"}
    assert not elaborates(text, "par", ".W(16)", tmp_path)


@pytest.mark.parametrize(
    ("declaration", "same", "other"),
    [
        ('P = "a;b"', '"a;b"', '"a;c"'),
        ("real P = 1.25e-1 * (1 + 1)", "0.25", "0.26"),
        ("real P = 2", "2.0", "2.25"),
        ("P = -1", "-1", "32'hffffffff"),
        ("P = 32'hffffffff", "32'hffffffff", "-1"),
        ("signed [7:0] P = -3", "-3", "3"),
        ("[7:0] P = -3", "253", "3"),
        ("[79:0] P = 80'h1 << 70", "80'h1 << 70", "0"),
        ("P = 4'b1x01", "4'b1x01", "4'b1101"),
        ("P = 2 * W", "16", "4'bx"),
    ],
)
def test_a_value_of_any_type_is_held(declaration, same, other, cache, tmp_path):
    text = guarded(PLAIN.replace("W = 8", f"W = 8, parameter {declaration}"), cache)
    assert elaborates(text, "par", f".P({same})", tmp_path) == {"icarus", "yosys"}
    assert not elaborates(text, "par", f".P({other})", tmp_path)


def test_the_values_are_those_of_the_design_and_not_the_defaults(cache, tmp_path):
    text = guarded(PLAIN, cache, W=-4)
    assert elaborates(text, "par", ".W(-4)", tmp_path) == {"icarus", "yosys"}
    assert not elaborates(text, "par", ".W(8)", tmp_path)


def test_a_real_is_held_to_more_digits_than_yosys_prints(cache, tmp_path):
    text = guarded(PLAIN.replace("W = 8", "W = 8, parameter real P = 1.5e-9"), cache)
    assert elaborates(text, "par", ".W(8)", tmp_path) == {"icarus", "yosys"}
    assert not elaborates(text, "par", ".P(1.6e-9)", tmp_path)


def test_lines_and_comments_stay_where_they_were(cache):
    source = f"// Mine.\n{PLAIN}{HELPER}"
    lines, after = source.splitlines(), guarded(source, cache).splitlines()
    assert [old for old, new in zip(lines, after, strict=True) if old != new] == ["endmodule"]


def test_a_source_with_no_parameter_is_left_alone(cache):
    source = f"{HELPER}module par {BODY}  localparam L = 1;\nendmodule\n"
    assert guarded(source, cache) == source


@pytest.mark.parametrize("text", ["if (0) ", f"if (0) {GUARD}if (0) "])
def test_a_guard_is_never_the_body_of_a_branch(text, cache):
    with pytest.raises(Refusal):
        guarded(before_end(text), cache)


def test_a_changed_module_below_the_top_is_guarded_at_the_values_that_it_has_there(cache, tmp_path):
    baseline = """
    module sub #(parameter W = 8) (input [W-1:0] a, output y); assign y = ^a; endmodule
    module same #(parameter W = 8) (input [W-1:0] a, output y); assign y = &a; endmodule
    module top (input [7:0] a, output x, y, z);
      sub one (a, x); sub #(4) two (a[3:0], y); same three (a, z);
    endmodule
    """
    design = Design(name="top", top="top", baseline=baseline, clock=None)
    guarded = guard_parameters(design, baseline.replace("^a", "^(a & 8'hff)"), cache)
    assert guard_parameters(design, guarded, cache) == guarded
    for module, width, works in (
        ("sub", 8, True),
        ("sub", 4, True),
        ("sub", 16, False),
        ("same", 16, True),
    ):
        assert len(elaborates(guarded, module, f".W({width})", tmp_path)) == 2 * works
