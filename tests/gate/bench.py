"""A small design with the MAC's kinds of trouble, and the whole gate as one call."""

from pathlib import Path

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.checks import check_deep, check_netlist, check_source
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


def netlist_of(design, verdict, cache):
    return BuiltinFlow(cache, NANGATE45).tier1(design, verdict.screened).netlist


def whole_gate(design, source, cache):
    verdict = check_source(design, source, cache)
    for check in (check_netlist, check_deep):
        if verdict.accepted:
            verdict = check(design, verdict, netlist_of(design, verdict, cache), NANGATE45, cache)
    return verdict
