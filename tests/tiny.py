"""A design small enough for the real tools to judge in about a second."""

BASELINE = """\
module tiny (input clk, input rst_n, input [5:0] a, input [5:0] b, output reg [5:0] y);
  always @(posedge clk or negedge rst_n)
    if (!rst_n) y <= 0;
    else y <= a * b + (a ^ b);
endmodule
"""
PIPELINED = """\
module tiny (input clk, input rst_n, input [5:0] a, input [5:0] b, output reg [5:0] y);
  reg [5:0] low, high, mixed;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) {low, high, mixed, y} <= 0;
    else begin
      low <= a * b[2:0];
      high <= (a * b[5:3]) << 3;
      mixed <= a ^ b;
      y <= low + high + mixed;
    end
endmodule
"""
WRONG = BASELINE.replace("a ^ b", "a | b")

FEW_TRIES = {"seed_genome": {"tries": 2}}
NO_CELLS = {"seed_genome": {"tries": 0}}
NO_CELLS_OVERRIDE = "genome.genes.tries.seed=0"
"""For tests of what is around the rewriter: its steps on cells are most of its cost."""
SHORT_TRIALS = ["genome.genes.tries.high=0", "suite.attempts=2"]
"""The same for a search."""


def write_tiny(folder, target_mhz=2600):
    folder.mkdir(parents=True)
    (folder / "tiny.v").write_text(BASELINE)
    (folder / "design.yaml").write_text(
        "name: tiny\ntop: tiny\nbaseline: tiny.v\nclock: clk\n"
        "reset: {name: rst_n, active_low: true, asynchronous: true}\n"
        f"latency: {{inputs: {{max: 2}}}}\ntarget_mhz: {target_mhz}\n"
    )
    return folder
