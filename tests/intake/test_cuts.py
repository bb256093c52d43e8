"""What is left alone is cut out, and a candidate cannot change it or what it sees."""

import pytest

from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.gate.checks import check_source
from evoharness.errors import UsageError
from tests.gate.bench import block, edit, whole_gate

MIXED = """module block (
    input clk, rst, other_clk, other_rst, en, input [3:0] a, b,
    inout [1:0] pad, output forwarded, output [3:0] y, z
);
  reg [3:0] sum, crossed, fallen, held, gated, cleared = 4'd5, word;
  reg open, go;
  reg [3:0] ram [0:1023];
  initial ram[3] = 4'd9;
  wire gated_clk = clk & open;
  always @(posedge clk or posedge rst) if (rst) sum <= 0; else sum <= a + b;
  always @(posedge clk) go <= en & a[0];
  always @(posedge other_clk) crossed <= sum;
  always @(negedge clk) fallen <= a ^ sum;
  always @* if (go) held = b;
  always @* if (!clk) open = en;
  always @(posedge gated_clk) gated <= a - b;
  always @(posedge clk or posedge other_rst) if (other_rst) cleared <= 1; else cleared <= b;
  always @(posedge clk) begin if (en) ram[{a, b}] <= sum; word <= ram[{b, a}]; end
  assign pad = go ? sum[1:0] : 2'bz;
  assign forwarded = clk & go;
  assign y = crossed ^ fallen ^ held ^ gated ^ cleared ^ pad, z = word;
endmodule
"""
MACRO = """module block (input clk, input [3:0] a, output reg [3:0] y);
  wire [3:0] q;
  sram #(.WORDS(16)) u (.CK(clk), .A(a + 4'd1), .Q(q));
  always @(posedge clk) y <= q ^ a;
endmodule
"""
IN_SYSTEMVERILOG = "wire [3:0] q;", "logic [3:0] q; wire unused = a inside {1, 2};"
DESIGN = block(MIXED, reset="asynchronous")


def test_each_kind_is_found(cache):
    cuts = elaborate_baseline(DESIGN, cache).cuts
    assert {cut.name: cut.what for cut in cuts} == {
        "pad": "an inout port",
        "cleared": "a register with another asynchronous reset",
        "crossed": "a register on the clock other_clk",
        "fallen": "a register on the falling edge",
        "gated": "a register on a gated or derived clock",
        "held": "a latch",
        "open": "a latch",
        "ram": "a memory of 1,024 words of 4 bits",
        "forwarded": "an output made from the clock",
        "clk": "read as data",
    }
    clocks = {cut.name: (cut.clock, cut.falling) for cut in cuts if cut.kind == "register"}
    assert clocks == {
        "cleared": ("clk", False),
        "crossed": ("other_clk", False),
        "fallen": ("clk", True),
        "gated": ("clk", False),
    }


def test_the_logic_between_them_may_change(cache):
    changes = "a - b;", "a + ~b + 4'd1;", "a ^ sum;", "(a | sum) & ~(a & sum);"
    verdict = whole_gate(DESIGN, "// Moved down.\n" * 100 + edit(MIXED, *changes), cache)
    assert (verdict.accepted, verdict.proof, verdict.warnings) == (True, "proved", ())


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (("posedge other_clk", "negedge other_clk"), "`crossed`"),
        (("posedge other_clk", "posedge clk"), "`crossed` was a register on the clock"),
        (("cleared <= 1;", "cleared <= 2;"), "`cleared`"),
        (("cleared = 4'd5", "cleared = 4'd6"), "`cleared`"),
        (("clk & open", "clk & en"), "`gated`"),
        (("clk & open", "~(~clk | ~open)"), "`gated`"),
        (("clk & go", "clk & go & (go | en)"), "`forwarded`"),
        (("ram[3] = 4'd9", "ram[3] = 4'd8"), "`ram`"),
        (("[0:1023]", "[0:767]"), "`ram`"),
        (("if (en) ram", "if (en | rst) ram"), "cut_ram_write0_en"),
        (("ram[{b, a}]", "ram[{a, b}]"), "cut_ram_address0"),
        (("go ? sum[1:0] : 2'bz", "go ? sum[1:0] : 2'b0"), "cut_pad_drive"),
        (("cleared ^ pad", "cleared ^ sum[1:0]"), "`y` is"),
        (("z = word;", "z = late; reg [3:0] late; always @* if (en) late = word;"), "`late`"),
        (
            (
                "always @(posedge clk) go <= en & a[0];",
                "reg e, f; always @(posedge clk) {e, f} <= {en, a[0]}; always @* go = e & f;",
            ),
            "`held`",
        ),
        (
            (
                "if (rst) sum <= 0; else sum <= a + b;",
                "if (rst) {p, q} <= 0; else {p, q} <= {a, b}; always @* sum = p + q;",
                "reg open,",
                "reg [3:0] p, q; reg open,",
            ),
            "`crossed` is a register on the clock other_clk, so what a register drove",
        ),
    ],
)
def test_a_change_to_one_or_to_what_it_sees_is_refused(cache, changes, reason):
    verdict = check_source(DESIGN, edit(MIXED, *changes), cache)
    assert not verdict.accepted
    assert reason in verdict.reason


@pytest.mark.parametrize("source", [MACRO, edit(MACRO, *IN_SYSTEMVERILOG)], ids=["v", "sv"])
def test_a_macro_with_no_source_keeps_its_parameters_and_its_pins(cache, source):
    design = block(source)
    assert whole_gate(design, edit(source, "a + 4'd1", "-(~a)"), cache).proof == "proved"
    settings = [
        ("(16)", "(32)"),
        ("  always", "  defparam u.WORDS = 8; always"),
    ]
    for changes in [*settings, ("(clk)", "(~clk)"), ("4'd1", "4'd2"), ("q ^ a", "a")]:
        assert not check_source(design, edit(source, *changes), cache).accepted, changes


def test_a_read_of_a_memory_cannot_feed_its_own_address(cache):
    looped = edit(MIXED, "word <= ram[{b, a}]; end", "word <= now; end wire [3:0] now;")
    looped = edit(looped, "assign pad", "assign now = ram[{b, a | now & ~now ^ now}]; assign pad")
    assert "loop" in check_source(DESIGN, looped, cache).reason


def test_no_latency_can_be_allowed(cache):
    with pytest.raises(UsageError, match=r"`u` is an instance of sram.*cannot wait"):
        check_source(block(MACRO, latency=1), MACRO, cache)


@pytest.mark.parametrize("driver", ["en ? a : 4'bz", "4'bz"])
@pytest.mark.parametrize("more", ["", "wire unused = a inside {1};"], ids=["v", "sv"])
def test_a_pad_is_read_as_the_outside_drives_it(cache, driver, more):
    source = f"""module block (input clk, en, input [3:0] a, inout [3:0] pad, output reg [3:0] y);
      assign pad = {driver}; {more}
      always @(posedge clk) if (!en) y <= pad;
    endmodule"""
    design = block(source)
    assert whole_gate(design, source, cache).accepted
    assert "`y` is" in check_source(design, edit(source, "y <= pad", "y <= 0"), cache).reason


def test_a_real_parameter_of_a_macro_keeps_every_digit(cache):
    source = edit(MACRO, "(16)", "(1.0e-9)")
    assert check_source(block(source), source, cache).accepted
    assert not check_source(block(source), edit(source, "1.0e-9", "5.0e-8"), cache).accepted
