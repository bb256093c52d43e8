import pytest

from evoharness.eda_flow.gate.checks import check_netlist, check_source
from evoharness.eda_flow.nangate45 import NANGATE45
from tests.gate.bench import block, edit

DESIGN = block(
    """module block(input clk, rst, input [0:1] a, output reg [2:1] y, output one);
    assign one = 1;
    always @(posedge clk or posedge rst) if (rst) y <= 2'b10; else y <= a[0] + a[1] + 2'd0 ^ y;
    endmodule""",
    reset="asynchronous",
)
# As a place-and-route tool writes it: a clock tree, inverted outputs, and cells with no pins.
ROUTED = r"""module block (clk,
    rst, a, y, one);
 input clk;
 input rst;
 input [0:1] a;
 output [2:1] y;
 output one;
 wire \y[1] ;
 CLKBUF_X3 clkbuf_0 (.A(clk),
    .Z(clk_0));
 INV_X1 clkload0 (.A(clk_0));
 INV_X1 _1_ (.A(rst), .ZN(rst_n));
 HA_X1 _2_ (.A(a[0]), .B(a[1]), .CO(carry), .S(sum));
 XNOR2_X1 _3_ (.A(sum), .B(\y[1] ), .ZN(d1));
 XOR2_X1 _4_ (.A(carry), .B(y[2]), .Z(d2));
 DFFR_X1 \u.y[1]$_DFF_PP0_  (.D(d1),
    .RN(rst_n), .CK(clk_0), .QN(\y[1] ));
 DFFS_X1 \u.y[2]$_DFF_PP1_  (.D(d2), .SN(rst_n), .CK(clk_0), .Q(high), .QN());
 INV_X1 _5_ (.A(\y[1] ), .ZN(low));
 LOGIC1_X1 _6_ (.Z(one));
 TAPCELL_X1 PHY_0 ();
 FILLCELL_X8 FILLER_0_1 ();
 assign y = {high, low};
endmodule
"""


def check(netlist, cache):
    return check_netlist(
        DESIGN, check_source(DESIGN, DESIGN.baseline, cache), netlist, NANGATE45, cache
    )


def test_an_unconnected_pin_is_undefined_whatever_the_ports_are_called(cache):
    design = block("module block(input x, output y); assign y = ~x; endmodule", clock=None)
    netlist = "module block(x, y); input x; output y; INV_X1 i (.A(), .ZN(y)); endmodule"
    source = check_source(design, design.baseline, cache)
    assert not check_netlist(design, source, netlist, NANGATE45, cache).accepted
    assert check_netlist(design, source, netlist.replace("()", "(x)"), NANGATE45, cache).accepted


def test_a_routed_netlist_is_accepted_and_the_verdict_carries_on(cache):
    verdict = check(ROUTED, cache)
    assert verdict.accepted, verdict.reason
    assert (verdict.stage, verdict.latency) == ("deep", {"inputs": 0})
    assert verdict.reason.endswith("Its netlist is proved to match it.")
    assert "module block" in verdict.screened


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("XNOR2_X1", "NAND2_X1", "netlist is wrong"),
        (".SN(rst_n)", ".SN(1'b1)", "netlist is wrong"),
        ("{high, low}", "{low, high}", "netlist is wrong"),
        (" LOGIC1_X1 _6_ (.Z(one));", "", "netlist is wrong"),
        ("CLKBUF_X3 clkbuf_0 (.A(clk),\n    .Z(", "INV_X1 i (.A(clk), .ZN(", "falling"),
        ("INV_X1 _5_", "DLH_X1 _5_", "DLH_X1"),
        (".ZN(low)", ".ZN(high)", "second driver"),
        ("output [2:1] y", "output [3:1] y", "port `y`"),
    ],
)
def test_a_netlist_that_differs_from_a_right_source_is_refused(old, new, reason, cache):
    verdict = check(edit(ROUTED, old, new), cache)
    assert not verdict.accepted
    assert reason in verdict.reason
