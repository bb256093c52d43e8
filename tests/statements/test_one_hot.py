import pytest

MACHINE = """\
module top (input clk, input rst_n, input go, output reg [1:0] y, output idle);
  NAMES
  reg [1:0] state;
  assign idle = state == IDLE;
  always @*
    case (state)
      IDLE: y = 2'd3;
      LOAD, RUN: y = {go, 1'b0};
      DONE: y = 2'd1;
    endcase
  always @(posedge clk or negedge rst_n)
    if (!rst_n) state <= IDLE;
    else
      case (state)
        IDLE: if (go) state <= LOAD;
        LOAD: state <= RUN;
        RUN: state <= go ? RUN : DONE;
        default: state <= IDLE;
      endcase
endmodule
"""
VALUES = "IDLE = 0, LOAD = 1, RUN = 2, DONE = 3"
LOCAL = MACHINE.replace("NAMES", f"localparam {VALUES};")
ENUM = MACHINE.replace("NAMES", f"typedef enum logic [1:0] {{{VALUES}}} state_t;").replace(
    "reg [1:0] state", "state_t state"
)
MACROS = "".join(f"`define S_{pair.replace('=', '')}\n" for pair in VALUES.split(", "))
MACROS += MACHINE.replace("NAMES", "")
for name in ("IDLE", "LOAD", "RUN", "DONE"):
    head, body = MACROS.split("module top")
    MACROS = head + "module top" + body.replace(name, f"`S_{name}")


@pytest.mark.parametrize("text", [LOCAL, ENUM, MACROS], ids=["localparam", "enum", "macro"])
def test_decodes_read_one_bit(bench, text):
    machine = bench(text)
    changed = machine.apply("one_hot", "state")
    assert "assign idle = state_onehot[IS_" in changed
    assert changed.count("(* parallel_case *)") == (0 if text is MACROS else 1)
    machine.assert_proved()


def test_an_exhaustive_case_gets_a_default(bench):
    assert "default /* DONE */: y = 2'd1;" in bench(LOCAL).apply("one_hot", "state")


def test_parameters_may_make_two_states_equal(bench):
    text = MACHINE.replace("NAMES", f"parameter {VALUES};").replace("DONE: y", "default: y")
    machine = bench(text)
    assert "parallel_case" not in machine.apply("one_hot", "state")
    machine.assert_proved(RUN=1, DONE=2)
