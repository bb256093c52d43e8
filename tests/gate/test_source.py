import re

import pytest

from evoharness.eda_flow.gate.checks import check_source
from tests.gate.bench import (
    DESIGN,
    PIPELINED,
    TALLY,
    adding,
    block,
    edit,
    proof_of,
    tally,
    whole_gate,
)

READ_OUT = "always @(posedge clk) shown"
SUM = "wire [W-1:0] next = total + amount;"


def late_out(cycles, text=TALLY):
    return edit(
        text,
        "assign out = shown;",
        f"reg [{cycles}*W-1:0] q; always @(posedge clk) q <= {{q, shown}};"
        f" assign out = q[{cycles}*W-1 -: W];",
    )


LEGAL = {
    "input stage": (PIPELINED, 0, 1),
    "output stages": (late_out(2, PIPELINED), 2, 3),
    "one group alone": (
        tally(READ_OUT + " <= low", "reg l; always @(posedge clk) l <= low; " + READ_OUT + " <= l"),
        1,
        0,
    ),
    "elaboration guard": (adding("generate if (W != 20) wrong_width no(); endgenerate"), 0, 0),
    "habitual delay and spare initial value": (
        tally("total <= next", "total <= #1 next", "total, shown;", "total = 5, shown = 0;"),
        0,
        0,
    ),
    "debugging code": (
        adding(
            '// synopsys translate_off\nalways @(negedge clk) $display("%t", $time);\n'
            "// synopsys translate_on"
        ),
        0,
        0,
    ),
    "shared loop variable and a temporary": (
        tally(
            SUM,
            """reg [W-1:0] next, a, t; integer i;
            always @* for (i = 0; i < W; i = i + 1) a[i] = total[i];
            always @* begin next = a; for (i = 0; i < 4; i = i + 1)
              if (amount[i]) begin t = next + (1 << i); next = t; end end""",
        ),
        0,
        0,
    ),
    "vector that feeds its own higher bits": (
        tally(
            SUM,
            """wire [W-1:0] b = amount; wire [W:0] c = {total & b | (total | b) & c[W-1:0], 1'b0};
            wire [W-1:0] next = total ^ b ^ c;""",
        ),
        0,
        0,
    ),
    "names that are now keywords": (tally("amount", "bit", "wipe", "final"), 0, 0),
    "escaped name like a bit": (
        tally("wipe = clear", "\\total[0] = clear", "(wipe)", "(\\total[0] )"),
        0,
        0,
    ),
    "parameter in the body": (adding("parameter HALF = W / 2;"), 0, 0),
}


@pytest.mark.parametrize(("source", "s", "d"), LEGAL.values(), ids=LEGAL)
def test_a_legal_design_is_accepted_with_its_latency(source, s, d, cache):
    verdict = check_source(DESIGN, source, cache)
    assert verdict.accepted, verdict.reason
    assert verdict.latency == {"S": s, "D": d}


ILLEGAL = {
    "syntax": (tally("shown;\n  wire", "shown\n  wire"), r"Line 8 \(wire .*syntax error"),
    "renamed": (tally("module tally", "module other"), "no module named tally"),
    "wider port": (tally("[3:0] step", "[4:0] step"), "`step` is `input .4:0. step`"),
    "extra port": (tally("input low,", "input low, input spare,"), "`spare`"),
    "port order": (tally("input en, input clear", "input clear, input en"), "order"),
    "default": (tally("W = 20", "W = 21", "[W-1:0] out", "[19:0] out"), "parameter `W`"),
    "new parameter": (tally("W = 20", "W = 20, parameter X = 1"), "`X` is new"),
    "falling edge": (tally(READ_OUT, "always @(negedge clk) shown"), "`shown` .*falling"),
    "gated clock": (tally(READ_OUT, "wire g = clk & rst_n; always @(posedge g) shown"), "gated"),
    "clock as data": (tally("out = shown", "out = clk ? 0 : shown"), "used as data"),
    "latch": (tally(SUM, "reg [W-1:0] next; always @* if (go) next = total + amount;"), "latch"),
    "unused loop": (adding("wire ring = en & ~ring;"), r"`ring` \(line 15\).*loop"),
    "equal second driver": (adding("assign out = shown;"), "second driver"),
    "second block": (adding("always @(posedge clk) shown <= total;"), "second driver"),
    "data on the reset pin": (
        tally("always @(posedge clk or negedge rst_n)", "wire r = rst_n & ~clear;\n"
              "always @(posedge clk or negedge r)", "(!rst_n)", "(!r)"),
        "asynchronously by `clear`",
    ),
    "an input against a constant": (adding("assign go = 0;"), "`en` meets a second driver"),
    "two inputs on one net": (adding("wire z = en; assign z = low;"), "`en` meets a second"),
    "library cell": (adding("BUF_X1 b (.A(en), .Z());"), "BUF_X1.* not defined"),
    "empty module": (
        tally(SUM, "wire [W-1:0] next; box b (next);") + "module box (output [19:0] y); endmodule",
        "black box",
    ),
    "outside name": (tally("out = shown", "out = bench.wanted"), "outside the design"),
    "force": (adding("initial force out = 0;"), "Line 15"),
    "large memory": (adding("reg [31:0] m [0:99999]; always @(posedge clk) m[key] <= key;"), "`m`"),
    "wide product": (adding("wire [999:0] p = {30{key}} * {30{key}};"), "too large"),
    "too many flip-flops": (
        tally("assign out = shown;", "reg [20000:0] q; always @(posedge clk) q <= {q, shown};"
              "assign out = ^q;"),
        "over 20,000",
    ),
    "over the budget": (late_out(3), "right at latency S=3, D=3.*over the budget"),
    "control not delayed": (edit(PIPELINED, "if (go)", "if (en)"), "No latency fits"),
    "synchronous reset": (tally(" or negedge rst_n", ""), "a pulse between two edges"),
    "in flight at reset": (
        edit(PIPELINED, "posedge clk or negedge rst_n) if (!rst_n) {go, wipe} <= 0; else",
             "posedge clk)"),
        "The last reset",
    ),
    "initial value": (tally("go = en,", "go = en & on,", "  wire go", "reg on = 1;\n"
                            "always @(posedge clk) on <= on; wire go"), "values count for nothing"),
    "undefined value": (tally("low ? total[7:0]", "low ? {12'bx, total[7:0]}"), "wanted"),
    "X that gates cancel": (
        tally("assign out = shown;", "reg j; always @(posedge clk) j <= j;"
              " assign out = shown ^ (j ^ j);"),
        "Icarus.*is 20'h[0-9a-f]*x",
    ),
    "sensitivity list": (
        tally(SUM, "reg [W-1:0] next; always @(amount) next = total + amount;"),
        "Icarus",
    ),
    "wrong for synthesis": (
        tally("total + amount", "total\n// synthesis translate_off\n+ amount\n"
              "// synthesis translate_on\n"),
        "wanted",
    ),
    "wrong for simulation": (
        tally("total + amount", "total `ifdef SYNTHESIS + `else - `endif amount"),
        "Icarus",
    ),
    "false full_case": (
        tally("if (go) total", "total", SUM, "reg [W-1:0] next; always @* begin next = total;"
              "case (go) // synopsys full_case\n1'b1: next = total + amount; endcase end"),
        "wanted",
    ),
    "ends the run": (adding("`ifndef SYNTHESIS initial #9000 $finish; `endif"), "ended the run"),
}  # fmt: skip


@pytest.mark.parametrize(("source", "reason"), ILLEGAL.values(), ids=ILLEGAL)
def test_an_illegal_design_is_refused_with_what_to_fix(source, reason, cache):
    verdict = check_source(DESIGN, source, cache)
    assert not verdict.accepted
    assert re.search(reason, verdict.reason, re.DOTALL), verdict.reason
    assert not verdict.screened


def test_a_refusal_gives_the_cycle_the_inputs_and_both_values(cache):
    design = block(
        "module block(input [7:0] a, output [7:0] y); assign y = a + 1; endmodule", clock=None
    )
    reason = check_source(design, edit(design.baseline, "+ 1", "+ 1 + a[2]"), cache).reason
    found = re.search(
        r"cycle (\d+),.*is 8'h(\w+), wanted 8'h(\w+).*cycle \1: a=8'h(\w+)$", reason, re.S
    )
    got, wanted, a = (int(value, 16) for value in found.groups()[1:])
    assert (got, wanted) == ((a + 2) % 256, (a + 1) % 256)


def test_a_design_cannot_write_a_file(cache, tmp_path):
    target = tmp_path / "written"
    task = f'`ifndef SYNTHESIS integer f; initial f = $fopen("{target}", "w"); `endif'
    assert "$fopen is not allowed" in check_source(DESIGN, adding(task), cache).reason
    assert not target.exists()


STORE = """module block(input clk, rst, we, input [1:0] at, input [7:0] d,
    output reg valid, output reg [7:0] q);
  reg [7:0] words [0:3];
  always @(posedge clk) begin
    if (we && !rst) words[at] <= d;
    q <= words[at];
    valid <= !rst && !we;
  end
endmodule"""


def wrapped(items):
    ports = "input clk, rst, we, input [1:0] at, input [7:0] d, output valid, output [7:0] q"
    return edit(STORE, "block", "core") + f"\nmodule block({ports}); {items} endmodule"


LATE_OUTPUTS = (
    "wire v; wire [7:0] w; reg [8:0] s; core c(clk, rst, we, at, d, v, w);"
    "always @(posedge clk) s <= {v && !rst, w}; assign {valid, q} = s;"
)
LATE_INPUTS = (
    "reg r; reg [10:0] s; always @(posedge clk) {r, s} <= {rst, we, at, d};"
    "wire v; core c(clk, r, s[10], s[9:8], s[7:0], v, q); assign valid = v && !r;"
)


@pytest.mark.parametrize("items", [LATE_OUTPUTS, LATE_INPUTS], ids=["outputs", "inputs"])
def test_a_late_design_finishes_its_writes_and_takes_its_reset_values_on_time(items, cache):
    verdict = whole_gate(block(STORE, reset="synchronous", latency=1), wrapped(items), cache)
    assert (verdict.accepted, verdict.latency) == (True, {"inputs": 1}), verdict.reason


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        (edit(LATE_OUTPUTS, "v && !rst", "v"), "`valid` is 1, wanted 0"),
        (edit(LATE_INPUTS, "c(clk, r,", "c(clk, rst | r,"), "`q` is"),
    ],
    ids=["a valid outlasts the reset", "a write in flight is lost"],
)
def test_one_that_does_not_is_neither_accepted_nor_proved(items, reason, cache):
    design = block(STORE, reset="synchronous", latency=1)
    assert reason in check_source(design, wrapped(items), cache).reason
    assert proof_of(design, wrapped(items), cache, latency={"inputs": 1}).obstacle


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (edit(STORE, "if (we &&", "if (rst) words[0] <= 0; if (we &&"), "`q` is"),
        (edit(STORE, "!rst && !we", "!we"), "`valid` is 1"),
        (
            edit(STORE, "valid <= !rst && !we;", "end always @(posedge clk or posedge rst) begin "
                 "if (rst) valid <= 0; else valid <= !we;"),
            "no asynchronous reset",
        ),
    ],
    ids=["state that outlives a reset", "outputs during it", "its kind"],
)  # fmt: skip
def test_what_a_reset_does_is_part_of_the_contract(source, reason, cache):
    verdict = check_source(block(STORE, reset="synchronous", latency=1), source, cache)
    assert not verdict.accepted
    assert reason in verdict.reason


def test_x_in_the_baseline_is_free_to_choose(cache):
    design = block(
        """module block(input [2:0] at, input [4:0] bits, input [3:0] a, output y, output [3:0] q);
        assign y = bits[at]; assign q = a / bits[1:0]; endmodule""",
        clock=None,
    )
    assert check_source(design, design.baseline, cache).accepted
    assert check_source(
        design, edit(design.baseline, "bits[at]", "at > 4 | bits[at]"), cache
    ).accepted
    assert not check_source(design, edit(design.baseline, "[at]", "[at] | at == 4"), cache).accepted


def test_a_reset_may_pass_through_a_synchroniser(cache):
    design = block(
        """module block(input clk, rst, output reg [3:0] n); reg [1:0] ready;
        always @(posedge clk or posedge rst) if (rst) ready <= 0; else ready <= {ready[0], 1'b1};
        always @(posedge clk or negedge ready[1]) if (!ready[1]) n <= 3; else n <= n + 1;
        endmodule""",
        reset="asynchronous",
    )
    assert check_source(design, design.baseline, cache).accepted


def test_a_negative_parameter_stays_signed(cache):
    design = block(
        """module block #(parameter K = 1) (input signed [3:0] a, output signed [39:0] y);
        assign y = a * K; endmodule""",
        clock=None,
        parameters={"K": -3},
    )
    assert check_source(design, edit(design.baseline, "a * K", "-a - a - a"), cache).accepted


def test_an_output_that_is_always_x_still_has_a_behaviour(cache):
    design = block(
        "module block(input clk, output reg y, output z); always @(posedge clk) y <= ~y;"
        "assign z = 1'bx; endmodule"
    )
    assert whole_gate(design, edit(design.baseline, "1'bx", "1"), cache).accepted
    stuck = whole_gate(design, edit(design.baseline, "~y", "y"), cache)
    assert not stuck.accepted
    assert "showed what the baseline cannot" in stuck.reason
