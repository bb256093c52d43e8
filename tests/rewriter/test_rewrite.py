import re

import pytest

from evoharness.eda_flow.design import Design, load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.recipes import FAMILIES, MOVES
from evoharness.eda_flow.rewrites.rewrite import available_moves, rewrite
from evoharness.eda_flow.tools.process import run_tool
from tests.rewriter.small import ASYNC, checked, design_of, made_from


def test_carry_save_takes_the_mac_past_2000_mhz(cache):
    design = load_design("mac_array")
    made = made_from(design, ["carry_save"], cache)
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    judged = judge.tier2(judge.tier1(made.source))
    assert judged.verdict.accepted, judged.verdict.reason
    assert judged.verdict.latency == made.latency
    assert judged.timing.fmax_mhz > 2000
    assert "row_3_col_3_acc_carry" in made.source


def test_a_start_keeps_the_latency_that_it_has_used(cache):
    design = design_of(f"reg [7:0] q; {ASYNC} q <= 1; else q <= a * b * a; assign y = q;", 4)
    start = made_from(design, ["half_stages"], cache)
    made = rewrite(design, start.source, start.latency, ["all_stages", "retime"], cache)
    assert (start.latency, made.latency) == ({"inputs": 2}, {"inputs": 4})
    assert check_source(design, made.source, cache).latency == made.latency


def test_latency_groups_are_used_in_full_within_their_limits():
    design = load_design("mac_array")
    assert Headroom(design, {"S": 0, "D": 0}).most() == {"S": 5, "D": 10}
    assert Headroom(design, {"S": 0, "D": 2}).most() == {"S": 5, "D": 8}
    assert Headroom(design, {"S": 0, "D": 4}).most(0.5) == {"S": 3, "D": 3}
    assert Headroom(design, {"S": 0, "D": 2}).least({"S": 0, "D": 6}) == {"S": 3, "D": 6}


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(
            f"reg [7:0] n, q; {ASYNC} {{n, q}} <= 16'h35c1; "
            "else begin n <= n + 3; q <= q + n * a + b; end assign y = q;",
            id="never idle",
        ),
        pytest.param(
            f"reg [7:0] q; {ASYNC} q <= 7; else if (go) q <= q + a * b; assign y = q ^ a;",
            id="an input reaches an output during reset",
        ),
        pytest.param(
            f"reg [7:0] q, held; {ASYNC} q <= 0; else begin q <= q + a * b; if (go) held <= q; end "
            "assign y = held;",
            id="a register keeps its value through reset",
        ),
        pytest.param(
            f"reg [1:0] up; {ASYNC} up <= 0; else up <= {{up[0], 1'b1}}; reg [7:0] q; assign y = q;"
            "always @(posedge clk or negedge up[1]) if (!up[1]) q <= 9; else q <= q + a * b;",
            id="behind a reset synchroniser",
        ),
    ],
)
def test_added_stages_give_the_same_sequence_after_reset(body, cache):
    assert (
        checked(design_of(body, latency=3), ["all_stages", "retime"], cache).latency["inputs"] > 1
    )


@pytest.mark.parametrize(
    "body",
    [
        f"reg [7:0] q; {ASYNC} q <= 8'h5b; else q <= a * b * (a | 8'd1) & 8'hfe; assign y = q;",
        f"reg [7:0] p, q; {ASYNC} {{p, q}} <= 16'h5b37; else {{p, q}} <= {{a, b}}; "
        "assign y = p * q * p;",
        f"reg [15:0] p, q; {ASYNC} {{p, q}} <= 32'h5b37c9e5; else {{p, q}} <= {{a, b, p}}; "
        "assign y = (q[7:0] * q[15:8] >> 1) * q[7:0];",
    ],
    ids=["backward", "forward", "forward by two"],
)
def test_retiming_alone_moves_registers_and_keeps_their_reset_values(body, cache):
    design = design_of(body).model_copy(update={"free_registers": ("q",)})
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    made = checked(design, ["retime"], cache)
    assert made.latency == {"inputs": 0}
    assert (
        judge.tier1(made.source, made.certificate).timing.fmax_mhz
        > 1.2 * judge.tier1(design.baseline).timing.fmax_mhz
    )


def test_the_header_says_when_the_reset_had_to_be_pipelined(cache):
    design = design_of(f"reg [7:0] q; {ASYNC} q <= 7; else q <= a * b; assign y = q ^ a;", 2)
    assert "// - pipeline_reset:" in made_from(design, ["all_stages"], cache).source


def test_stages_that_would_gain_nothing_are_not_added(cache):
    design = design_of(f"reg [7:0] q; {ASYNC} q <= 1; else q <= q * q >> 1 ^ a; assign y = q;", 9)
    assert made_from(design, ["all_stages"], cache).latency["inputs"] < 5


def test_copied_registers_survive_synthesis(cache):
    body = f"reg s; {ASYNC} s <= 0; else s <= go; assign y = ((a ^ {{8{{s}}}}) * (b & {{8{{s}}}}));"
    design = design_of(body)
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    netlist = judge.tier1(checked(design, ["copy_registers"], cache).source).timing.netlist
    assert netlist.count("DFFR_X1") == 2


def test_the_text_depends_on_the_recipe_and_not_on_its_order(cache):
    design = load_design("popcount")
    moves = ["retime", "merge_sums", "half_stages"]
    made = made_from(design, moves, cache)
    assert made == made_from(design, moves[::-1], cache) == made_from(design, made.moves, cache)
    assert re.findall(r"^// - (\w+):", made.source, re.MULTILINE) == list(made.moves)
    assert f"latency added: {made.latency['inputs']} for inputs" in made.source


def test_ports_parameters_and_names_are_kept_and_other_values_do_not_elaborate(cache, tmp_path):
    source = """
    module odd #(parameter Z = -3, parameter [7:0] A = 200, parameter NAME = "left") (
        input clk, input [0:3] up, input signed [4:1] \\a+b , output reg [5:2] total);
      reg [3:0] history;
      always @(posedge clk) {total, history} <= {history + \\a+b , up ^ Z[3:0]};
    endmodule
    """
    design = Design(name="odd", top="odd", baseline=source, clock="clk")
    made = checked(design, ["brent_kung_adders"], cache)
    for kept in ("wire [0:3] up", "wire signed [4:1] \\a+b ", "wire [5:2] total", "[3:0] history"):
        assert kept in made.source

    def elaborates(values):
        (tmp_path / "use.v").write_text(
            f"{made.source} module user; odd #({values}) u (); endmodule"
        )
        return run_tool(["iverilog", "-g2005", "use.v"], tmp_path, deadline_s=300).returncode == 0

    assert elaborates('-3, 200, "left"')
    assert not elaborates("-3, 201")


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (["all_stages"], "all_stages needs a clock, and latency left"),
        (["hoist_enables"], "not steered by its own value"),
        (["clean_up", "shallow_logic"], "exclude each other"),
        (["faster"], "there is no move 'faster'"),
    ],
)
def test_a_move_that_does_not_apply_says_why(moves, reason, cache):
    design = design_of(f"reg [7:0] n; {ASYNC} n <= 0; else n <= n == a ? 0 : n + 1; assign y = n;")
    with pytest.raises(NotApplicable, match=reason):
        made_from(design, moves, cache)


def test_a_parameter_that_the_design_sets_keeps_its_sign_and_must_be_set(cache):
    by_default = design_of("assign y = $signed(a[3:0]) * K;", header="#(parameter K = 1)")
    made = checked(by_default.model_copy(update={"parameters": {"K": -3}}), [], cache)
    assert "other_parameter_values" in check_source(by_default, made.source, cache).reason


def test_a_testbench_that_drives_inputs_at_the_edge_sees_no_change(cache, tmp_path):
    design = design_of(f"reg [7:0] q; {ASYNC} q <= 0; else if (go) q <= a + b; assign y = q;")
    bench = """
    module bench; reg clk = 1, rst_n = 0; reg [7:0] a = 0; wire [7:0] y;
      small_one dut (clk, rst_n, a[1], a, a, y);
      always #5 clk = ~clk;
      initial begin repeat (9) begin #10 rst_n = 1; a = a + 7; $display(y); end $finish; end
    endmodule
    """

    def printed(source):
        (tmp_path / "bench.v").write_text(source + bench)
        run_tool(["iverilog", "bench.v"], tmp_path, deadline_s=300)
        return run_tool(["vvp", "a.out"], tmp_path, deadline_s=300).output.split()[:9]

    assert printed(made_from(design, ["brent_kung_adders"], cache).source) == printed(
        design.baseline
    )
    assert len(set(printed(design.baseline))) > 2


def test_a_move_that_would_spread_an_x_is_refused(cache):
    # While `s` is unknown, the bits on which `a` and `b` agree are still known.
    design = design_of("reg s; always @(posedge clk) s <= go; assign y = go ? 8'd0 : s ? a : b;")
    with pytest.raises(NotApplicable, match="X of a register"):
        made_from(design, ["flatten_muxes"], cache)


def test_a_design_with_cuts_is_not_rewritten_as_a_whole(cache):
    design = design_of("reg [7:0] q; always @(negedge clk) q <= a; assign y = q;")
    assert available_moves(design, design.baseline, {"inputs": 0}, cache) == []
    with pytest.raises(NotApplicable, match="falling edge, so moves need a place"):
        made_from(design, ["retime"], cache)


def test_every_family_has_a_move_for_the_mac_and_every_companion_exists(cache):
    design = load_design("mac_array")
    offered = available_moves(design, design.baseline, {"S": 0, "D": 0}, cache)
    assert {move.family for move in offered} == set(FAMILIES)
    assert len(FAMILIES) == 6
    assert {name for move in MOVES for name in move.brings} <= {move.name for move in MOVES}
