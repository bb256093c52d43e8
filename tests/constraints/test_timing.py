"""fmax under an SDC. The designs and the SDC files here are model-written."""

import re

import pytest

from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.builtin.sta import slowest_paths
from evoharness.eda_flow.flows.constraints import handed_over_sdc, register_names, sdc
from evoharness.eda_flow.flows.orfs import OrfsFlow
from evoharness.eda_flow.flows.timing import DesignFault, FlowSettings
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.frontend.registers import read_registers
from evoharness.eda_flow.intake.folder import init_design
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.opensta import run_opensta
from evoharness.errors import UsageError
from tests.flows.circuits import design_of
from tests.flows.test_orfs import fake  # noqa: F401

SOURCE = """
module top(input clk, input tck, input [3:0] a, b, output reg [3:0] slow, quick, output [1:0] y);
  reg [3:0] x, z;
  always @(posedge clk) {x, z, slow, quick} <= {a, b, x * x * z, x + z};
  assign y = a[1:0] ^ quick[1:0];
endmodule"""
CLOCK = "create_clock -name core -period 1 clk; set_clock_transition 0.02 core\n"
SLOW = "-from {x_reg* z_reg*} -to slow_reg*"
CASES = {
    "multicycle": f"set_multicycle_path 2 -setup {SLOW}; set_multicycle_path 1 -hold {SLOW}",
    "the closer exception wins": f"""set_multicycle_path 2 {SLOW}
        set_multicycle_path 5 -from core -to core""",
    "half a cycle": "set_input_delay 0.4 -clock core -clock_fall a[1]",
    "both edges": """set_output_delay 0.3 -clock core y
        set_output_delay 0.2 -clock core -clock_fall -add_delay y""",
    "uncertainty and latency": """create_clock -name io -period 1
        set_input_delay 0.7 -clock io b; set_clock_latency 0.2 core
        set_clock_uncertainty 0.05 core; set_clock_uncertainty 0.3 -from io -to core""",
    "a faster virtual clock": """create_clock -name io -period 0.5
        set_input_delay 0.9 -clock io b; set_multicycle_path 2 -start -from io""",
    "clock groups": """create_clock -period 1 tck; set_input_delay 5 -clock tck b
        set_clock_groups -asynchronous -group tck""",
    "unrelated clocks": "create_clock -period 0.37 tck; set_input_delay 5 -clock tck b",
    "wholly in another clock": """create_clock -period 1 tck; set_false_path -from core -to tck
        set_input_delay 0.2 -clock tck a; set_output_delay 5 -clock tck y""",
    "what is outside": f"""set_false_path {SLOW}; set_timing_derate -late 1.1
        set_input_delay 0.4 -clock core a; set_driving_cell -lib_cell INV_X1 a""",
}


@pytest.fixture
def flow(cache):
    return BuiltinFlow(cache, NANGATE45)


@pytest.mark.parametrize("case", CASES)
def test_opensta_finds_no_slack_at_that_period_under_the_written_constraints(case, flow):
    design, library = design_of(SOURCE, sdc=CLOCK + CASES[case]), NANGATE45.library
    netlist, constraints = flow._synthesis(design, SOURCE), flow.constraints_for(design)
    period_ns = slowest_paths(netlist, {}, NANGATE45, constraints)[0].period_ns
    named = netlist.exception_names.items()
    cells = {name: f"_g{netlist.states[state]}" for state, names in named for name in names}
    files = {
        "cells.lib": library.subset({"INV_X1", *(gate.cell for gate in netlist.gates)}),
        "top.v": netlist.verilog(library),
        "top.sdc": sdc(design, constraints, period_ns, cells, for_scoring=True),
    }
    load = "read_liberty cells.lib; read_verilog top.v; link_design top; read_sdc top.sdc"
    report = run_opensta(f"{load}; report_worst_slack -digits 4", files, 20).output
    assert float(re.search(r"worst slack (\S+)", report)[1]) == pytest.approx(0, abs=3e-4)


@pytest.mark.parametrize("case", ["multicycle", "uncertainty and latency", "what is outside"])
def test_the_handed_over_file_reads_back_as_the_same_constraints(case, flow, cache):
    design = design_of(SOURCE, sdc=CLOCK + CASES[case])
    first = flow.constraints_for(design)
    graph = read_registers(design, elaborate_baseline(design, cache), cache)
    second = flow.constraints_for(design_of(SOURCE, sdc=handed_over_sdc(design, first, 1, graph)))
    assert vars(second) | {"notes": ()} == vars(first) | {"notes": ()}


def test_the_routed_job_has_the_same_constraints_and_a_period_that_is_met(fake, cache):  # noqa: F811
    (fake.home / "plan.json").write_text('{"limit_ns": 9}')
    text = f"{CLOCK}{CASES['multicycle']}\n{CASES['half a cycle']}\ncreate_clock -name v -period 1"
    flow = OrfsFlow(cache, NANGATE45, root=str(fake.home))
    timing = flow.tier2(design_of(SOURCE, sdc=text), SOURCE, FlowSettings())
    (job,) = fake.jobs
    assert "set_multicycle_path 2 -setup -from [get_cells {x[0]$_* x[1]$_*" in job["sdc"]
    assert "set_multicycle_path 1 -hold" in job["sdc"]
    assert "set_input_delay 0.4 -clock io_clock -clock_fall [get_ports {a[1]}]" in job["sdc"]
    # The slack may be that of the path with half a cycle.
    assert timing.period_ns == pytest.approx(job["period_ns"] + 2 * (9 - job["period_ns"]))


def test_a_load_slows_its_output(flow):
    def period_ns(more):
        text = f"{CLOCK}set_output_delay 1 -clock core y; {more}"
        return flow.tier1(design_of(SOURCE, sdc=text), SOURCE).period_ns

    assert period_ns("set_load 300 y") > period_ns("") + 0.03


@pytest.mark.parametrize("exception", ["set_false_path", "set_multicycle_path 8"])
def test_a_relaxed_path_does_not_slow_the_logic_beside_it(exception, flow, cache):
    source = """
    module top(input clk, input [23:0] a, b, input [7:0] c, output reg [7:0] slow, output reg q);
      reg [23:0] x, z; reg [7:0] m;
      always @(posedge clk) {x, z, m} <= {a, b, c};
      always @(posedge clk) q <= x < z;
      always @(posedge clk) slow <= %s;
    endmodule"""
    alone, beside = source % "m", source % "m * m * (m ^ x[7:0])"
    design = design_of(beside, sdc=f"{exception} -to slow_reg*")
    judge = Judge(design, flow, cache)
    judged = judge.deep(judge.tier1(beside))
    assert judged.verdict.reason.endswith("Its netlist is proved to match it.")
    assert judged.timing.paths[0].end == "q"
    assert judged.timing.period_ns < 1.05 * flow.tier1(design_of(alone), alone).period_ns


def test_a_register_that_is_merged_with_an_excepted_one_is_still_timed(flow):
    source = """
    module top(input clk, input [3:0] a, output reg [3:0] p, q);
      reg [3:0] one, other;
      always @(posedge clk) {one, other, p, q} <= {a, a, ~one, other * other * other};
    endmodule"""
    timing = flow.tier1(design_of(source, sdc="set_false_path -from one_reg*"), source)
    assert timing.paths[0].end.startswith("q[")


def test_a_design_with_no_timed_path_has_no_figure(flow):
    with pytest.raises(DesignFault, match="the SDC leaves none"):
        flow.tier1(design_of(SOURCE, sdc=f"{CLOCK}set_false_path -from core"), SOURCE)


TWO_CLOCKS = """
module top(input clk, input tck, input [3:0] a, b, output reg [3:0] y, w, f);
  reg [3:0] x, t;
  always @(posedge clk) {x, y} <= {a, x + 4'd3};
  always @(negedge clk) f <= x * x * x;
  always @(posedge tck) {t, w} <= {b, t * t * t * b};
endmodule"""


@pytest.fixture
def init(tmp_path, cache):
    def run(source, text):
        (tmp_path / "top.v").write_text(source)
        (tmp_path / "top.sdc").write_text(text)
        options = {"sdc": tmp_path / "top.sdc", "default_technology": NANGATE45}
        init_design([tmp_path / "top.v"], tmp_path / "top", cache, **options)
        return load_design(tmp_path / "top")

    return run


def test_the_sdc_gives_init_the_clock_and_the_target(init):
    design = init(TWO_CLOCKS, "create_clock -period 2.5 tck")
    assert (design.clock, design.target_mhz) == ("tck", 400)


def test_what_is_cut_out_keeps_its_clock_and_its_exceptions(flow, cache):
    def worst(more):
        text = f"{CLOCK}create_clock -period 7.7 tck; set_input_delay 0 -clock tck b\n{more}"
        return flow.tier1(design_of(TWO_CLOCKS, sdc=text), TWO_CLOCKS).paths[0]

    half, relaxed = worst(""), worst("set_false_path -to [get_pins f_reg*/D]")
    assert half.end.startswith("cut_f_d")
    assert half.period_ns == pytest.approx(2 * (half.steps[-1].arrival_ns + 0.04), abs=1e-3)
    assert not relaxed.end.startswith("cut_")


def test_the_user_gets_a_cut_registers_own_name_and_the_routed_flow_its_ports(flow, cache):
    design = design_of(TWO_CLOCKS, sdc=f"{CLOCK}set_false_path -to f_reg[1]")
    constraints = flow.constraints_for(design)
    graph = read_registers(design, elaborate_baseline(design, cache), cache)
    handed_over = handed_over_sdc(design, constraints, 1, graph)
    assert "-to [get_cells {f_reg[1]}]" in handed_over and "cut_" not in handed_over
    job = sdc(design, constraints, 1, register_names(constraints, graph), for_scoring=True)
    assert "set_false_path -to [get_ports {cut_f_d[1]}]" in job


@pytest.mark.parametrize(
    ("text", "fault"),
    [("set_case_analysis 0 tck", "line 1"), ("set_driving_cell -lib_cell BUFX2 a", "BUFX2")],
)
def test_init_writes_nothing_for_an_sdc_that_cannot_be_honoured(init, tmp_path, text, fault):
    with pytest.raises(UsageError, match=fault):
        init(SOURCE, text)
    assert not (tmp_path / "top").exists()
