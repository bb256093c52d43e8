import pytest

from evoharness.eda_flow.gate.checks import check_source
from tests.gate.bench import block, edit, whole_gate

SOURCE = """package types;
  typedef enum logic [1:0] {IDLE, ADD, DONE} state_e;
  typedef struct { logic [3:0] low; logic [3:0] high; } halves_t;
  function automatic logic [3:0] larger(logic [3:0] a, b);
    if (a > b) return a;
    return b;
  endfunction
endpackage
interface stream #(parameter W = 2); logic [W-1:0] data; logic valid;
  modport sink (input data, valid);
endinterface
module block import types::*; #(parameter type T = logic [3:0], parameter int BIAS = 1) (
    input logic clk, rst, stream.sink in, input T extra [2], output logic signed [3:0] y
);
  state_e state;
  halves_t both;
  assign both = '{low: in.data, high: extra[in.valid]};
  always_ff @(posedge clk or posedge rst)
    if (rst) begin state <= IDLE; y <= '0; end
    else begin
      state <= state inside {IDLE, DONE} && in.valid ? ADD : DONE;
      if (state == ADD) y <= larger(both.low, both.high) + BIAS;
    end
  assert property (@(posedge clk) $rose(in.valid) |=> state != IDLE);
`ifndef SYNTHESIS
  initial $fopen("trace");
`endif
endmodule
"""
DESIGN = block(SOURCE, reset="asynchronous", parameters={"in.W": 4, "BIAS": 2})


def test_it_is_proved_and_timed(cache):
    verdict = whole_gate(DESIGN, edit(SOURCE, "a > b", "b <= a"), cache)
    assert (verdict.accepted, verdict.proof, verdict.warnings) == (True, "proved", ())


@pytest.mark.parametrize(
    ("changes", "stage"),
    [
        (("a > b", "a[2:0] > b[2:0]"), "simulation"),
        (("low: in.data", "low: in.data[1:0]"), "simulation"),
        (("+ BIAS", "+ 1"), "simulation"),
        (("BIAS = 1", "BIAS = 2"), "interface"),
        (("logic signed [3:0] y", "logic [3:0] y"), "interface"),
        (("extra [2]", "extra [1:0]"), "interface"),
        (("clk, rst,", "rst, clk,"), "interface"),
        (('initial $fopen("trace");', 'initial $system("true");'), "source"),
        (("y <= larger", "y <= #12 larger"), "source"),
        (("assign both =", "always @(in.data) both ="), "source"),
        (
            ("state <= state inside", "state = state inside", "state <= IDLE", "state = IDLE"),
            "source",
        ),
        (
            (
                "assign both =",
                "logic k; always @* begin both =",
                "[in.valid]};",
                "[k]}; k = in.valid; end",
            ),
            "source",
        ),
        (
            (
                "extra[in.valid]};",
                "pick(in.valid)}; function T pick(logic v); return extra[v]; endfunction",
            ),
            "source",
        ),
        (("  state_e state;", "`ifdef SYNTHESIS\n  state_e state;\n`endif"), "source"),
    ],
)
def test_a_change_is_refused(cache, changes, stage):
    verdict = check_source(DESIGN, edit(SOURCE, *changes), cache)
    assert (verdict.accepted, verdict.stage) == (False, stage)
