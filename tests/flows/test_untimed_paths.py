"""The designs here are model-written and model-labelled."""

import re

import pytest

from evoharness.eda_flow.design import Reset
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.orfs import OrfsFlow
from evoharness.eda_flow.flows.orfs.job import Job
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.opensta import run_opensta
from tests.flows.circuits import ACCUMULATOR, CONSTRAINTS, design_of
from tests.flows.test_orfs import fake  # noqa: F401

SYNCHRONISED = """
module top(input clk, input rst, input [3:0] a, output reg [7:0] y);
  reg [1:0] up;
  reg [3:0] n;
  always @(posedge clk or negedge rst) if (!rst) up <= 0; else up <= {up[0], 1'b1};
  always @(posedge clk or negedge up[1]) if (!up[1]) n <= 0; else n <= a;
  always @(posedge clk) y <= n * n * n;
endmodule"""


@pytest.fixture
def measure(cache):
    def run(source, **fields):
        return BuiltinFlow(cache, NANGATE45).tier1(design_of(source, **fields), source)

    return run


def job_files(source, **fields):
    inputs = (CONSTRAINTS, design_of(source), source, FlowSettings())
    return Job("nangate45", *inputs, 100, 1.0, True, 1, **fields).files()


def test_a_path_from_a_register_goes_on_through_a_clear_pin(measure):
    timing = measure(SYNCHRONISED)
    worst = timing.paths[0]
    registers = [step.name for step in worst.steps if step.cell.startswith("DFF")]
    assert re.fullmatch(r"up\[1\] n\[\d\] y\[\d\]", " ".join([*registers, worst.end]))
    assert "rst" not in {path.start for path in timing.paths}


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_path_from_the_reset_port_into_data_is_timed(measure, asynchronous):
    source = f"""
    module top(input clk, input rst, input [7:0] a, output reg [7:0] y);
      reg [7:0] r;
      always @(posedge clk {"or negedge rst" * asynchronous}) if (!rst) r <= 0; else r <= a;
      wire [7:0] masked = r ^ (a - {{8{{rst}}}});
      always @(posedge clk) y <= masked * masked;
    endmodule"""
    reset = Reset(name="rst", active_low=True, asynchronous=asynchronous)
    assert measure(source, reset=reset).paths[0].start == "rst"


@pytest.mark.parametrize(
    "driver",
    [
        "assign bus = oe ? q : 2'bz;",
        "assign bus = !oe ? {q[1], 1'bz} : q;",
        "bufif1 low(bus[0], q[0], oe), high(bus[1], q[1], oe);",
        "reg [1:0] r; always @* casez ({oe, q[0]}) 2'b1z: r = q; default: r = 'z; endcase"
        " assign bus = r;",
    ],
)
def test_the_enable_of_a_three_state_output_is_timed(measure, driver):
    source = f"""
    module top(input clk, input [5:0] a, input [1:0] d, output [1:0] bus);
      reg [5:0] r6; reg [1:0] q;
      always @(posedge clk) {{r6, q}} <= {{a, d}};
      wire [5:0] square = r6 * r6;
      wire oe = square[5];
      {driver}
    endmodule"""
    worst = measure(source).paths[0]
    assert (worst.start[:2], worst.end[:3]) == ("r6", "bus")


def test_a_released_bit_is_mapped_as_zero(measure):
    source = "module top(input oe, q, output bus); assign bus = oe ? q : 1'b{}; endmodule"
    assert measure(source.format("z")).netlist == measure(source.format("0")).netlist


def test_the_routed_flow_gets_zero_for_z_but_in_labels_and_comparisons():
    kept = "casez (s) 2'b1z, 2'bz?: y = a === 1'bz; 2'bz0: y = 1'bz !== clk; endcase "
    driven = "assign p = oe ? 8'h{0}{0} : q, r = oe ? {{q, 2'b1{0}}} : '{0};"
    assert job_files(kept + driven.format("z"))["design.v"] == kept + driven.format("0")


@pytest.mark.parametrize(("source", "through"), [(SYNCHRONISED, True), (ACCUMULATOR, False)])
def test_only_a_job_that_needs_them_gets_the_arcs(fake, cache, source, through):  # noqa: F811
    (fake.home / "plan.json").write_text('{"limit_ns": 9}')
    OrfsFlow(cache, NANGATE45, root=str(fake.home)).tier2(design_of(source), source, FlowSettings())
    (job,) = fake.jobs
    assert ("through_controls.tcl" in job["config"]) == ("preset_clear" in job["sdc"]) == through


def test_a_later_stage_of_the_routed_flow_still_times_through_a_clear_pin(measure):
    """OpenSTA stands in for OpenROAD, and reads the constraints that an earlier stage wrote."""
    netlist = measure(SYNCHRONISED).netlist
    files = job_files(SYNCHRONISED, through_controls=True) | {
        "1_2_yosys.v": netlist,
        "cells.lib": NANGATE45.library.subset(set(re.findall(r"\w+_X\d+", netlist))),
    }
    # Debian's OpenSTA is older than this option.
    files["constraint.sdc"] = files["constraint.sdc"].replace(
        "all_inputs -no_clocks", "get_ports {rst a*}"
    )
    load = "read_liberty cells.lib; read_verilog 1_2_yosys.v; link_design top\n"
    first = run_opensta(f"{load}read_sdc constraint.sdc; write_sdc next.sdc", files, 20)
    later = f"set ::env(RESULTS_DIR) .; source through_controls.tcl\n{load}read_sdc next.sdc\n"
    files["next.sdc"] = first.written["next.sdc"]
    report = "report_checks -to [get_pins */D] -fields input_pins"
    paths = run_opensta(later + report, files, 20).output
    assert "/RN " in paths
    assert "Startpoint: rst" not in paths
