"""A region's patch holds however a parent connects its module, though its registers have moved."""

import pytest

from evoharness.eda_flow.gate.simulation.testbench import run_testbench
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.cells import steps
from evoharness.eda_flow.rewrites.rewrite import rewrite
from tests.gate.bench import block
from tests.rewriter.small import certified

SOURCE = """\
module engine (
  input bus_clk, bus_rst, own_clk, own_rst, input [5:0] start, echo, d,
  output reg [5:0] seen, output reg [5:0] y
);
  reg [5:0] twin, count, sum;
  always @(posedge bus_clk or posedge bus_rst)
    if (bus_rst) begin twin <= 0; y <= 0; end
    else begin twin <= twin + 1; y <= y + sum + (twin == 9 ? d : 6'd1); end
  always @(posedge own_clk or posedge own_rst)
    if (own_rst) begin count <= start; sum <= 0; seen <= 0; end
    else begin
      count <= count + 1;
      seen <= seen + (count == 21 ? d : 6'd3);
      sum <= sum + (echo < count ? 6'd37 : sum[5] ? 6'd3 : 6'd26);
    end
endmodule
module ticker (input clk, rst, input [5:0] d, output reg [5:0] z);
  reg [5:0] ticks;
  reg started;
  always @(posedge clk or posedge rst)
    if (rst) begin ticks <= 0; z <= 0; started <= 0; end
    else begin started <= 1; ticks <= ticks + 1; z <= z - (ticks > 20 && started ? d : ticks); end
endmodule
module block #(parameter HOW = 0) (
  input clk, rst, other, input [5:0] d, output [5:0] x, y, z
);
  wire own_clk, own_rst;
  wire [5:0] echo;
  if (HOW == 1) assign own_clk = other; else assign own_clk = clk;
  if (HOW == 2) assign own_rst = rst | other; else assign own_rst = rst;
  if (HOW == 4) assign echo = d; else assign echo = x;
  engine e (clk, rst, own_clk, own_rst, HOW == 3 ? 6'd5 : 6'd0, echo, d, x, y);
  ticker t (clk, own_rst, d, z);
endmodule
"""
BENCH = """\
module tb;
  reg clk = 0, rst = 0, other = 0;
  reg [5:0] d = 0;
  wire [17:0] out [0:4];
  for (genvar how = 0; how < 5; how = how + 1)
    block #(how) u (clk, rst, other, d, out[how][17:12], out[how][11:6], out[how][5:0]);
  initial begin
    #1 rst = 1;
    #1 rst = 0;
    repeat (300) begin
      #1 d = $random;
      #1 other = ($random & 15) == 0;
      #1 clk = 1;
      #1 clk = 0;
      $display("%h %h %h %h %h", out[0], out[1], out[2], out[3], out[4]);
    end
  end
endmodule
"""
ENDS = [f"at:e.{end}" for end in ("twin", "count", "sum", "seen", "y")]
ENDS += [f"at:t.{end}" for end in ("ticks", "z", "started")]
MAP = "map_cells(tries=1 area=7)"


@pytest.mark.parametrize(
    "moves",
    [
        ["retime", MAP],
        [MAP, "merge_equal_registers(area=7)"],
        [
            MAP,
            *(f"{m}(tries=3 area=7)" for m in ("precompute", "split_loads")),
        ],
    ],
    ids=["retimed", "merged", "precomputed and copied"],
)
def test_with_another_clock_reset_start_value_or_feedback(moves, cache, tmp_path, monkeypatch):
    """Every try is kept, so that no move escapes by being slow."""
    monkeypatch.setattr(steps, "_LEAST_GAIN", -1e9)
    design = block(SOURCE, reset="asynchronous")
    made = rewrite(design, SOURCE, {"inputs": 0}, moves + ENDS, cache, technology=NANGATE45)
    assert certified(design, made, cache)
    if "split_loads" in moves[-1]:
        assert made.source.count("posedge") > SOURCE.count("posedge")
    before, after = (
        run_testbench(tmp_path, {"tb.v": BENCH, "design.v": source}).output
        for source in (SOURCE, made.source)
    )
    assert len(set(before.split()[-5:])) == 5
    assert after == before
