"""A small design around any body, and a rewrite of it that the gate has checked."""

from evoharness.eda_flow.design import Design, InputGroup, Reset
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.gate.formal.chain import follow_certificate
from evoharness.eda_flow.gate.formal.proof import prove
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.rewrites.rewrite import rewrite

ASYNC = "always @(posedge clk or negedge rst_n) if (!rst_n)"


def design_of(body, latency=0, settle=0, header=""):
    ports = "input clk, rst_n, go, input [7:0] a, b, output [7:0] y"
    return Design(
        name="small",
        top="small_one",
        baseline=f"module small_one {header}({ports});\n{body}\nendmodule\n",
        clock="clk",
        reset=Reset(name="rst_n", active_low=True, asynchronous=True, settle_cycles=settle),
        latency={"inputs": InputGroup(max=latency)},
    )


def made_from(design, moves, cache):
    return rewrite(design, design.baseline, dict.fromkeys(design.latency, 0), moves, cache)


def checked(design, moves, cache):
    made = made_from(design, moves, cache)
    verdict = check_source(design, made.source, cache)
    assert verdict.accepted, verdict.reason
    assert verdict.latency == made.latency
    assert certified(design, made, cache)
    return made


def certified(design, made, cache):
    """Whether its certificate proves it, with no guess to fall back on."""
    reference = Reference(design, made.latency, cache)
    machine = reference.machine_of(elaborate(design, screen(made.source, synthesis=True), cache))
    assert not follow_certificate(reference, machine, made.certificate).obstacle
    return not prove(reference, machine, made.certificate).obstacle
