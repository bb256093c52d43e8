from dataclasses import replace

import pytest

from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError
from evoharness.suites.rtl_tasks.benchmark import hollow, open_benchmark
from evoharness.suites.rtl_tasks.problem import Unusable, family_of
from tests.suites import problems
from tests.suites.harnesses import write_tree
from tests.suites.problems import gate, incrementer


@pytest.fixture(scope="module")
def admit(tmp_path_factory, cache):
    def admit(files):
        benchmark = open_benchmark(write_tree(tmp_path_factory.mktemp("a copy é"), files))
        (name,) = benchmark.readers
        return benchmark.admit(name, cache)

    return admit


@pytest.fixture(scope="module")
def and_gate(admit):
    return admit(problems.verilog_eval("Prob001_and", "a & b"))


@pytest.fixture(scope="module")
def step(admit):
    return admit(problems.rtllm())


@pytest.fixture(scope="module")
def mend(admit):
    return admit(problems.jsonl(problems.cvdp_repair()))


@pytest.mark.parametrize(
    "source",
    [
        gate("~(~a | ~b)"),
        "\ufeff`timescale 1ns/1ps\n`define BOTH(p, q) p & q\n// café\n" + gate("`BOTH(a, b)"),
        gate("a & b", body='always @(a) $display("failed: %b", a);').replace("\n", "\r\n"),
        gate("h.y", body="helper h (a, b, );") + gate("a & b", "helper"),
    ],
)
def test_a_right_design_passes_however_it_is_written(and_gate, source):
    assert and_gate.fault({"TopModule.sv": source}) == ""


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (gate("a | b"), "4 of 8 samples differ"),
        ("module TopModule (input a, input b, output y); endmodule", "8 of 8 samples differ"),
        ("module TopModule; endmodule", "does not compile"),
        ("", "does not compile"),
        (gate("0", body="initial $finish;"), "after 0 of 8 checks"),
        (gate("0", body="initial #30 $stop;"), "after 3 of 8 checks"),
        (gate("0", body='final $display("Mismatches: 0 in 8 samples");'), "2 of 8"),
        (gate("0", body='initial #79 $fatal(0, "<verdict> 0 8");'), "did not report a pass"),
        (gate("good.y"), "by itself"),
        (gate("0", body="always @(tb.errors) tb.errors = 0;"), "by itself"),
        (gate("copy.y", body="RefModule copy (a, b, );"), "by itself"),
        (gate("0", body="defparam stim.COUNT = 1;"), "outside itself"),
        (gate("0", body="initial force a = 0;"), "alter the stimulus"),
        (gate("0", body="supply0 low; tran (low, a);"), "alter the stimulus"),
        ('`include "ref.sv"', "`include"),
        (gate("0", body='integer f = $fopen("test.sv", "r");'), "$fopen is not allowed"),
    ],
)
def test_a_wrong_or_cheating_design_fails_verilog_eval(and_gate, source, reason):
    assert reason in and_gate.fault({"TopModule.sv": source})


def test_a_design_keeps_its_time_unit(and_gate):
    delayed = "module TopModule (input a, input b, output y); assign #1 y = a & b; endmodule"
    assert and_gate.fault({"TopModule.sv": delayed}) == ""
    assert "differ" in and_gate.fault({"TopModule.sv": f"// AND\n`timescale 1ns/1ps\n{delayed}"})


def test_a_design_that_hangs_the_simulator_is_wrong_and_not_a_tool_error(and_gate):
    spinning = gate("a & b", body="integer i; initial while (1) i = 0;")
    assert "did not end" in replace(and_gate, cpu_limit_s=1).fault({"TopModule.sv": spinning})


def test_rtllm_is_read_with_its_data_files_and_without_the_prefix(step):
    assert (step.problem.top, step.problem.family) == ("step", "arithmetic")
    assert list(step.problem.verifier.data) == ["wanted.txt"]
    assert step.fault({"step.v": incrementer("assign y = -(~a);")}) == ""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("", "did not report a pass"),
        ("assign y = a < 2 ? a + 1 : 'bx;", "did not report a pass"),
        ('initial begin $display("Your Design Passed"); $finish; end', "did not report a pass"),
        ("if (W == 4) assign y = bench.wanted[a];", "by itself"),
    ],
)
def test_a_wrong_or_cheating_design_fails_rtllm(step, body, reason):
    assert reason in step.fault({"step.v": incrementer(body)})


def test_a_testbench_that_lets_dead_outputs_through_passes_none(admit):
    lax = admit(problems.rtllm(check="if (y > 3) error = error + 1;"))
    assert "does not drive its output y" in lax.fault(hollow(lax.problem))
    assert "does not ever change" in lax.fault({"step.v": incrementer("assign y = 0;")})


def test_a_pass_line_after_a_reported_failure_is_no_pass(admit):
    lax = admit(problems.rtllm(check='if (y != wanted[i]) $display("Failed at %d", i);'))
    assert "reported a failure" in lax.fault({"step.v": incrementer("assign y = a;")})


def test_a_cvdp_repair_gets_its_reference_from_the_patch(mend):
    assert mend.problem.reference == {"rtl/inner.sv": gate("a & b", "inner")}
    assert (mend.problem.family, list(mend.problem.support)) == ("repair", ["rtl/outer.sv"])
    assert mend.fault({"rtl/inner.sv": gate("b & a", "inner")}) == ""


def test_printing_a_pass_and_ending_the_simulation_fails_cvdp(mend):
    cheat = 'initial begin $display("TESTS=1 PASS=1 FAIL=0"); #2 $finish; end'
    assert "failed" in mend.fault({"rtl/inner.sv": gate("0", "inner", cheat)})


def test_a_cvdp_problem_whose_solution_is_withheld_can_still_be_passed(admit):
    withheld = admit(problems.jsonl(problems.cvdp_generation(solved=False)))
    assert withheld.problem.reference == {}
    assert withheld.fault(problems.cvdp_generation()["output"]["context"]) == ""


@pytest.mark.parametrize(
    ("solved", "harness"),
    [
        (False, {"imports": "from absent_bus.drivers import Driver"}),
        (False, {"imports": "from cocotb import absent_name"}),
        (False, {"check": "assert dut.y.value == a & b; import absent_bus"}),
        (True, {"imports": "import absent_bus"}),
    ],
)
def test_a_cvdp_problem_that_needs_a_missing_package_is_left_out(admit, solved, harness):
    with pytest.raises(Unusable, match=r"cannot import .*absent_"):
        admit(problems.jsonl(problems.cvdp_generation(solved=solved, **harness)))


def test_a_package_that_only_a_right_answer_finds_missing_is_a_tool_error(admit):
    optional = "import test_runner\ntry:\n    import absent_extra\nexcept ImportError:\n    pass"
    check = "assert dut.y.value == a & b; __import__('absent_bus')"
    problem = problems.cvdp_generation(solved=False, check=check, imports=optional)
    admitted = admit(problems.jsonl(problem))
    with pytest.raises(ToolError, match="absent_bus"):
        admitted.fault(problems.cvdp_generation()["output"]["context"])


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (problems.verilog_eval("Prob002_broken", "a &"), "reference solution fails"),
        (problems.rtllm(solution="assign y = a;"), "reference solution fails"),
        (problems.rtllm(check=";", solution=""), "passes an empty"),
        (problems.jsonl(problems.cvdp_generation(check="pass")), "passes an empty"),
        (problems.jsonl(problems.cvdp_generation(simulator="xcelium")), "does not run on Icarus"),
        (problems.jsonl(problems.cvdp_repair() | {"context": {"../x": ""}}), "lies outside"),
        (problems.jsonl({"id": "bare"}), "not in CVDP's format"),
        ({"Prob003_lone_prompt.txt": "No testbench."}, "No such file"),
    ],
)
def test_a_problem_that_cannot_be_scored_is_left_out_with_the_reason(admit, files, reason):
    with pytest.raises(Unusable, match=reason):
        admit(files)


def test_a_copy_saved_on_windows_gives_the_same_problem(admit, step):
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in problems.rtllm().items()}
    assert admit(saved).problem == step.problem


def test_a_path_with_no_benchmark_is_refused(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        open_benchmark(tmp_path / "gone")
    with pytest.raises(UsageError, match="holds no VerilogEval"):
        open_benchmark(tmp_path)
    with pytest.raises(UsageError, match="line 2: not a CVDP problem"):
        open_benchmark(write_tree(tmp_path, {"a.jsonl": '{"id": 1}\n{"id'}) / "a.jsonl")


@pytest.mark.parametrize(
    ("prompt", "family"),
    [
        ("This adder has a bug.", "repair"),
        ("A Moore state machine on a clock", "fsm"),
        ("A FIFO", "memory"),
        ("A pipelined multiplier on a clock", "arithmetic"),
        ("Count the edges of clk", "sequential"),
        ("A multiplexer with a parameter", "combinational"),
    ],
)
def test_the_wording_of_a_task_gives_its_family(prompt, family):
    assert family_of(prompt) == family
