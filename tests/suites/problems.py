"""Tiny problems in the formats of VerilogEval, RTLLM and CVDP."""

import json


def gate(expression, name="TopModule", body=""):
    ports = "(input a, input b, output y);"
    return f"module {name} {ports}\n  assign y = {expression};\n  {body}\nendmodule\n"


_EVAL_TEST = """`timescale 1 ps/1 ps
module stimulus #(parameter COUNT = 8) (output logic a, output logic b);
  initial begin
    for (int i = 0; i < COUNT; i++) begin {a, b} = i; #10; end
    $finish;
  end
endmodule
module tb;
  logic a, b, wanted, got;
  int errors = 0, samples = 0;
  stimulus stim (.a, .b);
  RefModule good (.a, .b, .y(wanted));
  TopModule tested (.a, .b, .y(got));
  initial begin $dumpfile("wave.vcd"); $dumpvars(1, wanted); end
  always begin #5 samples++; if (got !== wanted) errors++; #5; end
  final $display("Mismatches: %1d in %1d samples", errors, samples);
endmodule
"""


def verilog_eval(name, expression, prompt="Make y the AND of a and b."):
    stem = f"dataset_spec-to-rtl/{name}"
    return {
        f"{stem}_prompt.txt": prompt,
        f"{stem}_ref.sv": gate(expression, "RefModule"),
        f"{stem}_test.sv": _EVAL_TEST,
    }


def incrementer(body, name="step"):
    ports = "#(parameter W = 2) (input [W-1:0] a, output [W-1:0] y);"
    return f"module {name} {ports}\n  {body}\nendmodule\n"


_RTLLM_TEST = """
module bench;
  reg [3:0] a, wanted[0:2];
  wire [3:0] y;
  integer i, error = 0;
  step #(.W(4)) uut (.a(a), .y(y));
  initial begin
    $readmemh("wanted.txt", wanted);
    for (i = 0; i < 9; i = i + 1) begin
      if (i == 3) begin break; end
      a = i;
      #5 CHECK
    end
    // $readmemh("verified_step.v", wanted);
    if (error == 0) $display("=========== Your Design Passed ===========");
    $finish;
  end
endmodule
"""


def rtllm(check="if (y != wanted[i]) error = error + 1;", solution="assign y = a + 1;"):
    return {
        "Small parts/step/design_description.txt": "An adder of one.",
        "Small parts/step/testbench.v": _RTLLM_TEST.replace("CHECK", check),
        "Small parts/step/verified_step.v": incrementer(solution, "verified_stepper"),
        "Small parts/step/wanted.txt": "1\n2\n3\n",
    }


_RUNNER = """
import os
from cocotb_tools.runner import get_runner

def test_it():
    runner = get_runner(os.environ["SIM"])
    top = os.environ["TOPLEVEL"]
    sources = os.environ["VERILOG_SOURCES"].split()
    runner.build(sources=sources, hdl_toplevel=top, timescale=("1ns", "1ns"))
    runner.test(hdl_toplevel=top, test_module=os.environ["MODULE"])
"""
_CHECKS = """
import cocotb
from cocotb.triggers import Timer

@cocotb.test()
async def truth_table(dut):
    for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
        dut.a.value, dut.b.value = a, b
        await Timer(1, "ns")
        CHECK
"""
OUTER = "module outer (input a, input b, output y);\n  inner it (a, b, y);\nendmodule\n"


def cvdp_harness(check="assert dut.y.value == a & b", simulator="icarus", imports=""):
    return {
        "docker-compose.yml": "services: {direct: {command: pytest -s /src/test_runner.py -v}}",
        "src/.env": (
            f"SIM = {simulator}\nTOPLEVEL = outer\nMODULE = checks\nPYTHONPATH = /src\n"
            "VERILOG_SOURCES = /code/rtl/outer.sv /code/rtl/inner.sv\n"
        ),
        "src/test_runner.py": _RUNNER,
        "src/checks.py": imports + _CHECKS.replace("CHECK", check),
    }


def cvdp_generation(name="write", solved=True, **harness):
    solution = {"rtl/outer.sv": OUTER, "rtl/inner.sv": gate("a & b", "inner")}
    return {
        "id": name,
        "categories": ["cid003", "easy"],
        "input": {"prompt": "Make y the AND of a and b.", "context": {}},
        "output": {"context": solution if solved else dict.fromkeys(solution, "")},
        "harness": {"files": cvdp_harness(**harness)},
    }


def cvdp_repair():
    diff = "--- a\n+++ b\n@@ -2,2 +2,2 @@\n-  assign y = a | b;\n+  assign y = a & b;\n   \n"
    return {
        "id": "mend",
        "categories": ["cid016", "easy"],
        "prompt": "y should be the AND of a and b.",
        "context": {"rtl/outer.sv": OUTER, "rtl/inner.sv": gate("a | b", "inner")},
        "patch": {"rtl/inner.sv": diff},
        "harness": cvdp_harness(),
    }


def jsonl(*rows):
    return {"problems.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows)}
