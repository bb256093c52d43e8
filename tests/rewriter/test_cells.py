"""Steps on cells: each is right on any circuit, and gains on one that wants it."""

import random
import re

import pytest

from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.cells import steps
from evoharness.eda_flow.rewrites.cells.steps import BY_NAME, CellStep
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.rewrite import estimated, rewrite
from tests.gate.bench import block, proof_of
from tests.patches.test_regions import HIERARCHY, MEMORY, SYSTEMVERILOG, TIMER, assert_right
from tests.rewriter.random_designs import random_design
from tests.rewriter.small import certified

NO_LATENCY = {"inputs": 0}


def made(design, moves, cache):
    start = design, design.baseline, dict.fromkeys(design.latency, 0)
    return rewrite(*start, moves, cache, technology=NANGATE45)


def figures(design, moves, cache):
    return estimated(design, design.baseline, NO_LATENCY, Plan.of(moves), NANGATE45, cache)


def timed(design, source, cache):
    return BuiltinFlow(cache, NANGATE45).tier1(design, screen(source, synthesis=True))


@pytest.mark.parametrize("seed", [*range(8), 45])
def test_any_steps_keep_a_random_circuit_correct(seed, cache, monkeypatch):
    """Every try is kept, so that no move escapes by being slow. No other test has this `area`."""
    monkeypatch.setattr(steps, "_LEAST_GAIN", -1e9)
    design, rng = random_design(100 + seed), random.Random(seed)
    moves = [CellStep(name, 2, 2, 40, 7, seed).name for name in rng.sample(sorted(BY_NAME), 4)]
    if seed % 2:
        ends = ["y", "z", *re.findall(r"reg \S+ (r\d)", design.baseline)]
        moves += [*rng.sample(["retime", "merge_shared_sums"], 1), *(f"at:{end}" for end in ends)]
    result = made(design, moves, cache)
    verdict = check_source(design, result.source, cache)
    assert verdict.accepted, (moves, verdict.reason)
    assert certified(design, result, cache)


@pytest.mark.parametrize(
    ("source", "reset", "ends"),
    [
        (TIMER, "asynchronous", ["count", "done"]),
        (HIERARCHY, None, ["y", "z"]),
        (SYSTEMVERILOG, "synchronous", ["sum", "state"]),
        (MEMORY, None, ["y"]),
    ],
    ids=["timer", "hierarchy", "systemverilog", "memory"],
)
def test_regions_of_cells_are_proved_and_faster_and_other_parameter_values_keep_the_statements(
    source, reset, ends, cache
):
    design = block(source, reset=reset)
    result = made(design, ["merge_sums", "map_cells(tries=2)", *(f"at:{e}" for e in ends)], cache)
    assert certified(design, result, cache)
    assert_right(design, result.source, cache, result.certificate)
    assert_right(block(source, reset=reset, parameters={"W": 5}), result.source, cache)
    assert timed(design, result.source, cache).period_ns < timed(design, source, cache).period_ns


@pytest.mark.parametrize(("otherwise", "moves"), [("8'd0", True), ("8'bx", False)])
def test_a_recipe_does_not_retime_where_an_x_outside_the_regions_would_spoil_the_proof(
    otherwise, moves, cache
):
    design = block(f"""module block (input clk, go, input [7:0] a, b, output reg [7:0] y, spare);
  reg [7:0] p;
  always @(posedge clk) begin p <= a < b ? a + b + y : a - b; y <= p ^ a; end
  always @(posedge clk) spare <= go ? a : {otherwise};
endmodule
""")
    result = made(design, ["retime", "map_cells(tries=1)", "at:p", "at:y"], cache)
    assert ('"retime"' in result.certificate) == moves
    assert not proof_of(design, result.source, cache, result.certificate).obstacle


def clocked(declarations, body):
    return block(
        f"""module block (input clk, rst, go, input [15:0] a, b, output reg [15:0] y);
  {declarations}
  always @(posedge clk) begin {body} end
endmodule
""",
        reset="synchronous",
    )


EARLY = clocked("reg [15:0] p, q;", "p <= a ^ b; q <= a & b; y <= p < q ? p + a : q - b;")
LATE = clocked("reg [15:0] p;", "p <= a < b ? a + b : a - b; y <= p ^ a;")
TWINS = clocked(
    "reg [15:0] p, q;",
    "if (rst) {p, q} <= 0; else begin p <= p + a; q <= a + q; end y <= go ? p : q + b;",
)
BUSY = clocked(
    "reg s; reg [15:0] p, q;",
    "s <= go ^ rst; p <= s ? a : b; q <= s ? b : a; y <= s ? p : q;",
)
WANTING = {
    "restructure": (EARLY, "map_cells(tries=0)"),
    "remap": (EARLY, "map_cells(tries=0)"),
    "late_signals": (EARLY, "map_cells(tries=0)"),
    "recover_area": (EARLY, "map_cells(tries=1 seed=3)"),
    "precompute": (EARLY, "map_cells(tries=1)"),
    "shift_registers": (LATE, "map_cells(tries=1)"),
    "split_loads": (BUSY, "map_cells(tries=1)"),
    "merge_equal_registers": (TWINS, "map_cells(tries=1)"),
}


@pytest.mark.parametrize("name", sorted(BY_NAME.keys() - {"map_cells"}))
def test_a_step_gains_where_it_is_wanted(name, cache):
    design, first = WANTING[name]
    weight = 1.0 if name == "recover_area" else 0.0
    before = [first, "at:y", "at:p", "at:q", "at:s"]
    after = [*before, CellStep(name, tries=12, patience=12, area=round(100 * weight)).name]
    assert figures(design, after, cache).cost(weight) < 0.995 * figures(design, before, cache).cost(
        weight
    )
    assert certified(design, made(design, after, cache), cache)


def test_a_register_that_moves_is_no_longer_overridden_and_one_that_stays_keeps_its_place(cache):
    source = made(LATE, ["retime", "map_cells(tries=1)", "at:y", "at:p"], cache).source
    assert "y <= y_fast;" in source
    assert "p <= p_fast;" not in source
    assert "always @(posedge clk" in source.partition("endmodule")[2]
    assert_right(
        LATE,
        source,
        cache,
        made(LATE, ["retime", "map_cells(tries=1)", "at:y", "at:p"], cache).certificate,
    )


def test_the_estimate_is_close_to_the_flows(cache):
    moves = ["map_cells(tries=2)"]
    timing, estimate = (
        timed(EARLY, made(EARLY, moves, cache).source, cache),
        figures(EARLY, moves, cache),
    )
    assert estimate.period_ns == pytest.approx(timing.period_ns, rel=0.1)
    assert estimate.area_um2 == pytest.approx(timing.area_um2, rel=0.03)


def test_a_step_is_named_by_what_differs_from_the_usual():
    step = CellStep("remap", tries=20, seed=3)
    assert step.name == "remap(tries=20 seed=3)"
    plan = Plan.of(["retime", step.name, "remap", "remap", "at:u.y"])
    assert plan == Plan(ends=("u.y",), recipe=("retime",), steps=(step, *[CellStep("remap")] * 2))
    assert Plan.of(plan.names) == plan


@pytest.mark.parametrize("name", ["remap(tries=-1)", "remap(effort=2)", "remap(tries=99999)"])
def test_a_step_with_other_settings_is_refused(name, cache):
    with pytest.raises(NotApplicable, match="remap takes"):
        made(EARLY, [name], cache)


def test_a_step_needs_a_technology(cache):
    with pytest.raises(NotApplicable, match="needs a technology"):
        rewrite(EARLY, EARLY.baseline, NO_LATENCY, ["map_cells"], cache)
