"""The designs here are model-written and model-labelled."""

import json
from dataclasses import replace

import pytest

from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from tests.gate.bench import block, edit

DIFFERENCE = """module block(input clk, input [6:0] a, input [6:0] b, output reg signed [7:0] y);
  always @(posedge clk) y <= a - b;
endmodule"""


@pytest.mark.parametrize(
    ("old", "new", "declared"),
    [
        ("reg signed", "reg", "output [7:0] y"),
        ("input [6:0] a", "input signed [6:0] a", "input signed [6:0] a"),
        ("[7:0] y", "[0:7] y", "output signed [0:7] y"),
        ("[6:0] b", "[7:1] b", "input [7:1] b"),
    ],
)
def test_a_ports_whole_declaration_stays(old, new, declared, cache):
    verdict = check_source(block(DIFFERENCE), edit(DIFFERENCE, old, new), cache)
    assert (verdict.accepted, verdict.stage) == (False, "interface")
    assert f"is `{declared}`; in the baseline" in verdict.reason


def test_a_declaration_may_be_written_in_the_older_style(cache):
    source = """module block(clk, a, b, y); input clk; input [6:0] a, b; output signed [7:0] y;
      reg signed [7:0] y; always @(posedge clk) y <= a - b; endmodule"""
    assert check_source(block(DIFFERENCE), source, cache).accepted


PRODUCTS = """module block(input clk, input rst, input [5:0] c, output reg [5:0] y);
  reg [5:0] ra, rb, rc;
  wire [11:0] p = ra * rb;
  wire [5:0] m = p[8:3];
  wire [11:0] q = m * rc;
  always @(posedge clk or posedge rst)
    if (rst) begin ra <= 0; rb <= 0; rc <= 0; y <= 0; end
    else begin ra <= {ra[4:0], ra[5] ~^ ra[4]}; rb <= rb + 1; rc <= c; y <= q[8:3]; end
endmodule"""
THROUGH_PINS = edit(
    PRODUCTS,
    "wire [5:0] m = p[8:3];",
    """wire [5:0] m;
  genvar i;
  for (i = 0; i < 6; i = i + 1) begin : g
    wire set = p[3 + i], clr = !p[3 + i];
    reg f;
    always @(posedge clk or posedge set or posedge clr)
      if (clr) f <= 0; else if (set) f <= 1; else f <= 0;
    assign m[i] = f;
  end""",
)
SOFT_RESET = """module block(input clk, rst, output reg [3:0] n);
  reg [1:0] asked;
  wire wipe = rst | asked[0];
  always @(posedge clk or posedge rst) if (rst) asked <= 0; else asked <= {~asked[1], asked[1]};
  always @(posedge clk or posedge wipe) if (wipe) n <= 0; else n <= n + 1 + asked[1];
endmodule"""


def test_logic_may_not_pass_through_set_and_clear_pins(cache):
    verdict = check_source(block(PRODUCTS, reset="asynchronous"), THROUGH_PINS, cache)
    assert (verdict.accepted, verdict.stage) == (False, "structure")
    assert "asynchronously from `ra`, `rb`" in verdict.reason


def test_only_the_baselines_own_logic_may_drive_such_a_pin(cache):
    design = block(SOFT_RESET, reset="asynchronous")
    assert check_source(design, edit(SOFT_RESET, "n + 1", "1 + n"), cache).accepted
    more = edit(SOFT_RESET, "| asked[0]", "| asked == 1 | asked == 3")
    assert "asynchronously from `asked`" in check_source(design, more, cache).reason


REGISTERED = """module block(input clk, rst, en, input [3:0] a, b, output [3:0] y);
  reg [3:0] ra, rb, sum;
  always @(posedge clk) if (rst) {ra, rb} <= 0; else begin ra <= a; if (en) rb <= b; end
  always @(posedge clk) sum <= (ra ^ ra >> 1) + (rb ^ rb >> 1);
  assign y = sum;
endmodule"""
UNREGISTERED = {
    "a": edit(REGISTERED, "ra <= a", "ra <= a ^ a >> 1", "(ra ^ ra >> 1)", "ra"),
    "b": edit(REGISTERED, "rb <= b", "rb <= b ^ b >> 1", "(rb ^ rb >> 1)", "rb"),
    "y": edit(REGISTERED, "sum <= (", "sum <= 1 + (", "y = sum", "y = sum - 1"),
}


@pytest.mark.parametrize("port", UNREGISTERED)
def test_a_port_that_is_no_longer_registered_is_named_or_refused(port, cache):
    verdict = check_source(block(REGISTERED, reset="synchronous"), UNREGISTERED[port], cache)
    (warning,) = verdict.warnings
    assert verdict.accepted
    assert f"now have logic at them: `{port}`." in warning
    strict = block(REGISTERED, reset="synchronous", keep_ports_registered=True)
    verdict = check_source(strict, UNREGISTERED[port], cache)
    assert not verdict.accepted
    assert f"`{port}`. design.yaml has keep_ports_registered" in verdict.reason


def test_an_enable_may_be_spelled_otherwise(cache):
    source = edit(REGISTERED, "if (en) rb <= b", "rb <= {4{en}} & b | {4{!en}} & rb")
    strict = block(REGISTERED, reset="synchronous", keep_ports_registered=True)
    verdict = check_source(strict, source, cache)
    assert (verdict.accepted, verdict.warnings) == (True, ())


@pytest.mark.parametrize(("hold_slack_ns", "warned"), [(-0.0004, True), (0.0, False)])
def test_the_last_verdict_has_the_warnings_of_every_stage(hold_slack_ns, warned, cache):
    class Routed(BuiltinFlow):
        def tier2(self, design, source, settings):
            return replace(self.tier1(design, source), label="routed", hold_slack_ns=hold_slack_ns)

    judge = Judge(block(REGISTERED, reset="synchronous"), Routed(cache, NANGATE45), cache)
    verdict = judge.check(UNREGISTERED["y"]).verdict
    assert verdict.stage == "deep"
    assert "`y`" in verdict.warnings[0]
    hold = "routed design has hold violations: its worst hold slack is -0.0004 ns"
    assert [hold in warning for warning in verdict.warnings[1:]] == [True] * warned


def test_only_a_key_that_is_used_changes_a_designs_identity():
    keys = {"may_be_late": ["y"], "free_registers": ["sum"], "keep_ports_registered": True}
    plain, full = block(REGISTERED), block(REGISTERED, **keys)
    assert not keys.keys() & {*plain.contract, *json.loads(plain.model_dump_json())}
    assert keys.keys() <= full.contract.keys() & json.loads(full.model_dump_json()).keys()
