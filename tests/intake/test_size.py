from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.gate.lowering import lowered
from tests.gate.bench import block

# Yosys first shifts all 512 bits by all 32 bits of each index, for a mask and for the data.
FIELDS = """module block (
  input clk, input [7:0] we, input [15:0] at, input [31:0] d, output [511:0] y);
  reg [511:0] fields;
  integer i;
  always @(posedge clk)
    for (i = 0; i < 8; i = i + 1) if (we[i]) fields[at[2*i+:2] * 128 + 16 * i +: 16] <= d[i+:16];
  assign y = fields;
endmodule
"""


def test_size_is_counted_after_cleaning_up(cache):
    design = block(FIELDS)
    machine = lowered(design, elaborate_baseline(design, cache), cache).machine
    assert len(machine.registers) == 512
