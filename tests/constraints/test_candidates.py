"""An exception is no way to a better score. The designs here are model-written."""

import pytest

from evoharness.eda_flow.frontend.synchronisers import protected_in_baseline
from evoharness.eda_flow.gate.checks import check_source
from tests.flows.circuits import design_of

MODULE = """
module top(input clk, input [3:0] a, b, output [3:0] y);
  reg [3:0] x, p, q, r, e1, e2, e3;
  always @(posedge clk) begin %s end
  assign y = r;
endmodule"""
BASELINE = "x <= a + b; p <= x * x; q <= p + 3; r <= q ^ (q >> 1);"
MULTICYCLE, FALSE = "set_multicycle_path 2", "set_false_path"
BOTH = "-from x_reg* -to p_reg*"


def design(sdc):
    return design_of(MODULE % BASELINE, sdc=sdc, latency={"inputs": {"max": 1}})


@pytest.mark.parametrize(
    ("sdc", "candidate", "fault"),
    [
        (f"{MULTICYCLE} {BOTH}", "x <= a + b; p <= x * x + 3; q <= p;", "`p["),
        (f"{FALSE} -from x_reg*", "x <= a + b; p <= x * x + 3; q <= p;", "`p["),
        (f"{FALSE} -to p_reg*", "x <= a; e1 <= b; p <= (x + e1) * (x + e1); q <= p + 3;", "take"),
        (f"{MULTICYCLE} {BOTH}", "x <= a + b; e1 <= x; p <= e1 * e1; q <= p + 3;", "does not take"),
        (f"{FALSE} -from x_reg*", "x <= a + b; e1 <= x * x; p <= e1; q <= p + 3;", "new register"),
        (f"{MULTICYCLE} {BOTH}", "e1 <= a + b; x <= e1; p <= x * x; q <= p + 3;", "does not take"),
        (f"{MULTICYCLE} {BOTH}", "e1 <= a + b; p <= e1 * e1; q <= p + 3;", "`x[0]` is gone"),
    ],
    ids=["moved in", "from", "to", "a stage", "a new end", "a cycle stolen", "renamed"],
)
def test_nothing_moves_onto_a_relaxed_path(sdc, candidate, fault, cache):
    source = MODULE % f"{candidate} r <= q ^ (q >> 1);"
    assert check_source(design(""), source, cache).accepted
    verdict = check_source(design(sdc), source, cache)
    assert not verdict.accepted
    assert fault in verdict.reason


def test_the_same_logic_in_other_words_and_stages_after_it_are_accepted(cache):
    candidate = "x <= b + a; p <= x * x[1:0] + (x * x[3:2] << 2); e1 <= p; e2 <= e1 + 3;"
    source = MODULE % f"{candidate} r <= e2 ^ (e2 >> 1);"
    verdict = check_source(design(f"{MULTICYCLE} {BOTH}"), source, cache)
    assert (verdict.accepted, verdict.latency) == (True, {"inputs": 1})


@pytest.mark.parametrize(
    ("sdc", "kept"),
    [
        (f"{MULTICYCLE} -from p_reg* -to q_reg*", {"x", "p", "q"}),
        (f"{FALSE} -from p_reg* -to q_reg*", {"p", "q"}),
        (f"{FALSE} -from a[0]; {FALSE} -to y", set()),
    ],
)
def test_the_rewriter_and_a_model_are_told_what_must_stay(sdc, kept, cache):
    assert {register.name for register in protected_in_baseline(design(sdc), cache)} == kept
