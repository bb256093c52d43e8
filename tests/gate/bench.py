"""A small design with the MAC's kinds of trouble, and the whole gate as one call."""

from pathlib import Path

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.gate.formal.proof import prove
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45

CASES = Path(__file__).with_name("mac_array_cases")

TALLY = """module tally #(parameter W = 20) (
    input clk, input rst_n, input en, input clear, input [3:0] step, input [31:0] key,
    input low, output [W-1:0] out
);
  wire go = en, wipe = clear;
  wire [3:0] amount = step ^ key[3:0];
  reg [W-1:0] total, shown;
  wire [W-1:0] next = total + amount;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) total <= 0;
    else if (wipe) total <= 0;
    else if (go) total <= next;
  always @(posedge clk) shown <= low ? total[7:0] : total;
  assign out = shown;
endmodule
"""
DESIGN = Design(
    name="tally",
    top="tally",
    baseline=TALLY,
    parameters={"W": 20},
    clock="clk",
    reset={"name": "rst_n", "active_low": True, "asynchronous": True, "settle_cycles": 4},
    latency={"S": {"inputs": ["low"], "max": 2}, "D": {"max": 3, "max_over": {"S": 1}}},
)


def edit(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def tally(*changes):
    return edit(TALLY, *changes)


def adding(items, text=TALLY):
    return edit(text, "  assign out = shown;", f"  assign out = shown;\n{items}")


PIPELINED = tally(
    "  wire go = en, wipe = clear;\n  wire [3:0] amount = step ^ key[3:0];",
    """  reg go, wipe; reg [3:0] amount;
  always @(posedge clk or negedge rst_n) if (!rst_n) {go, wipe} <= 0; else
    {go, wipe} <= {en, clear};
  always @(posedge clk) amount <= step ^ key[3:0];""",
)


def block(source, *, reset=None, latency=0, **fields):
    """A design around a module named `block`, with an active-high `rst` if `reset` is its kind."""
    kind = reset and {"name": "rst", "active_low": False, "asynchronous": reset == "asynchronous"}
    fields = {"clock": "clk", "latency": {"inputs": {"max": latency}}, **fields}
    return Design(name="block", top="block", baseline=source, reset=kind, **fields)


def whole_gate(design, source, cache, certificate="", accept="proved"):
    """As `check` does, but for placement."""
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache, accept=accept)
    judged = judge.tier1(source, certificate)
    if judged.verdict.stage == "proof" and not judged.verdict.accepted:
        return judge.check(source, certificate).verdict
    return judge.deep(judged).verdict


def proof_of(design, source, cache, certificate="", latency=None):
    """The proof alone, with no simulation before it to catch a wrong design."""
    reference = Reference(design, latency or dict.fromkeys(design.latency, 0), cache)
    machine = reference.machine_of(elaborate(design, screen(source, synthesis=True), cache))
    return prove(reference, machine, certificate)
