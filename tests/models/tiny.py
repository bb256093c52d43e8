"""A design small enough to put through the real gate many times, with a right and a wrong fix."""

from importlib import resources

import yaml

from evoharness.search.genome.space import declare

DECLARATION = yaml.safe_load(
    (resources.files("evoharness.conf") / "genome/timing.yaml").read_text()
)
SPACE = declare(DECLARATION, provides={"model_agent"})
SEED = SPACE.seed_genome

BASELINE = """\
module tiny (input wire clk, input wire [3:0] a, input wire [3:0] b, output reg [3:0] y);
  reg [3:0] a_q, b_q;
  always @(posedge clk) begin
    a_q <= a;
    b_q <= b;
    y <= a_q * a_q * b_q + b_q;
  end
endmodule
"""
PIPELINED = """\
module tiny (input wire clk, input wire [3:0] a, input wire [3:0] b, output reg [3:0] y);
  reg [3:0] a_q, b_q, square, b_2, product, b_3;
  always @(posedge clk) begin
    a_q <= a;
    b_q <= b;
    square <= a_q * a_q;
    b_2 <= b_q;
    product <= square * b_2;
    b_3 <= b_2;
    y <= product + b_3;
  end
endmodule
"""
# The addend skips a stage, so it belongs to another cycle than the product.
BROKEN = PIPELINED.replace("product + b_3", "product + b_2")


def write_design(folder):
    folder.mkdir(parents=True)
    (folder / "baseline.v").write_text(BASELINE)
    (folder / "design.yaml").write_text(
        "top: tiny\nbaseline: baseline.v\nclock: clk\nlatency: {inputs: {max: 2}}\n"
    )
    return folder
