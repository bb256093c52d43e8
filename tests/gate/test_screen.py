import pytest

from evoharness.eda_flow.frontend.preprocess import MAX_SOURCE_BYTES
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.refusal import Refusal


def words(source, **options):
    return " ".join(screen(source, **options).split())


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("`define A(x, y=2) (x + y)\n`A(f(1, 3)) `A({a, b}, 4)", "(f(1, 3) + 2) ({a, b} + 4)"),
        ("`define W 8\n`define TOP (`W - \\\n 1)\n[`TOP:0] `W'd3", "[(8 - 1):0] 8'd3"),
        ("`define Q(n) stage_``n``_q\n`Q(3)", "stage_3_q"),
        ("`define A 1 // one\n`undef A\n`ifdef A a `elsif B b `else c `endif", "c"),
        ("`ifdef A `ifdef B b `else `missing `endif `else d `endif", "d"),
        ("`timescale 1ns / 1ps\n`default_nettype none\n`resetall x", "x"),
        ('a /* `include "f" $finish */ b // $fopen `x\n"// $system"', 'a b "// $system"'),
        ('if (a) $display("x; %d", f(a)); else $write;', "if (a) begin end else begin end"),
        ('(* keep = "true", src = "a*)b" *) (* init = 1 *) reg r;', "(* keep *) reg r;"),
        ("always @(*) y = $signed(a$b) + \\$a$1 ;", "always @(*) y = $signed(a$b) + \\$a$1 ;"),
        ("\ufeffa // caf\u00e9\r\nb\rc", "a b c"),
        ("case (s) // synopsys full_case\n", "case (s) /* synopsys full_case */"),
        ("// synopsys full_case is not used here\nx", "x"),
    ],
)
def test_harmless_text_keeps_its_meaning(source, wanted):
    assert words(source, synthesis=True) == wanted


def test_every_line_stays_where_it_was():
    source = (
        "/* a\nb */\n`define M(a) a \\\n + 1\n`M(\n2)\n`ifdef X\ny\n`endif\n$display(\n1);\nend"
    )
    assert screen(source).split("\n")[11] == "end"


@pytest.mark.parametrize(
    "source",
    [
        "`ifdef SYNTHESIS a `else b `endif",
        "`ifndef __ICARUS__ a `else b `endif",
        "`ifdef YOSYS a `endif // synthesis translate_off\nb /* synthesis translate_on */",
    ],
)
def test_a_synthesiser_and_a_simulator_each_get_their_own_view(source):
    assert (words(source, synthesis=True), words(source)) == ("a", "b")


@pytest.mark.parametrize(
    "source",
    [
        '`include "notes.txt"',
        '`define I(d) `d "notes.txt"\n`define J(a, b) `a``b\n`J(inc, lude) "notes.txt"',
        '$readmemh("notes.txt", m);',
        '`define P(a, b) a``b\n`P($fo, pen)("notes.txt")',
        '#1$fopen("notes.txt");',
        "x = 8'h ff$fopen(name);",
        '\\$readmemh ("notes.txt", m);',
        '\\a\b$fopen("notes.txt");',
        '\\a" $system("true"); \\b" ',
        '""" " """ $readmemh(f, m); """ " """',
        'import "DPI-C" function int getpid();',
        "(* whitebox *) module m; endmodule",
        "`define A `A\n`A",
        "`undefined",
        "`endif",
        "`ifdef A",
        "/* never closed",
        '"never closed',
    ],
)
def test_whatever_could_reach_outside_is_refused_with_its_line(source):
    with pytest.raises(Refusal, match=r"^Line [2-4]: "):
        screen("\n" + source)


def test_a_caller_may_allow_more_tasks():
    assert words('$display("x");', also_allowed=frozenset({"$display"})) == '$display("x");'


def test_sources_past_the_limit_are_refused_however_they_grow():
    doubling = "`define M0 xx\n" + "".join(f"`define M{n + 1} `M{n}`M{n}\n" for n in range(40))
    for source in ("x" * (MAX_SOURCE_BYTES + 1), doubling + "`M40"):
        with pytest.raises(Refusal, match=r"limit|without end"):
            screen(source)
