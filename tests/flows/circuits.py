"""Small designs for the flows' tests."""

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.design import Design, Reset
from evoharness.eda_flow.nangate45 import NANGATE45

CONSTRAINTS = Constraints.default(NANGATE45.times, "clk")
ASYNC_LOW = Reset(name="rst", active_low=True, asynchronous=True)

ACCUMULATOR = """
module top(input clk, input rst, input signed [7:0] step, output [7:0] out);
  reg [15:0] total;
  reg [7:0] held;
  wire [15:0] next_total = total + held;
  always @(posedge clk) held <= step;
  always @(posedge clk or negedge rst) if (!rst) total <= 0; else total <= next_total;
  assign out = total[15:8];
endmodule
"""


def design_of(source, **fields):
    clock = "clk" if "clk" in source else None
    reset = ASYNC_LOW if "negedge rst" in source else None
    return Design(
        **{
            "name": "top",
            "top": "top",
            "baseline": source,
            "clock": clock,
            "reset": reset,
            **fields,
        }
    )
