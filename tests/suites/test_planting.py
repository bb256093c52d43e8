import shutil

import pytest

from evoharness.eda_flow.tools.process import ToolRun
from evoharness.suites.root_cause.bugs import BUNDLED, LOG, load_bugs
from evoharness.suites.root_cause.faults import faults_in
from evoharness.suites.root_cause.planting import FAILS, Project
from tests.cli.running import evoharness
from tests.suites.harnesses import write_tree

DESIGN = """`include "width.vh"
// Café: a + b, and 1.
module add #(parameter N = 2 + 2) (input [`W-1:0] a, b, output [`W-1:0] y, output z, unused);
  assign y = a +
    b;
  assign z = !(a == 4'b0010);
  assign unused = a[0] & b[0];
endmodule
"""
BENCH = """module tb;
  reg [3:0] a, b; wire [3:0] y; wire z; integer n, wrong = 0;
  add it (a, b, y, z, );
  initial begin
    for (n = 0; n < 256; n = n + 1) begin
      {a, b} = n; #1 if (y !== a + b || z !== (a != 2)) wrong = wrong + 1;
    end
    $display("Errors: %0d", wrong);
  end
endmodule
"""
FILES = {
    "rtl/add.v": DESIGN.replace("\n", "\r\n"),
    "inc/width.vh": "`define W 4\n",
    "tb/tb.v": BENCH,
}
PLANT = ("plant", "rtl/add.v", "--testbench", "tb/tb.v", "--with", "inc/width.vh", "--out", "tasks")


def test_faults_are_slips_in_behaviour_and_not_in_comments_parameters_or_widths():
    found = {(fault.line, fault.was, fault.becomes) for fault in faults_in(DESIGN)}
    assert found == {
        (4, "+", "-"),
        *((6, *slip) for slip in (("!", ""), ("==", "!="), ("4'b0010", "4'b0011"))),
        *((7, *slip) for slip in (("&", "|"), ("0", "1"))),
    }


def test_only_faults_that_the_testbench_catches_become_tasks(tmp_path):
    said = evoharness(*PLANT, cwd=write_tree(tmp_path, FILES))
    bugs = load_bugs(tmp_path / "tasks").values()
    assert sorted(bug.declared.answer.lines for bug in bugs) == [(4, 5), (6,)]
    assert "caught 2 of the 5" in said
    for bug in bugs:
        assert bug.files["rtl/add.v"] != DESIGN
        project = Project(bug.files, [], ["rtl/add.v", "tb/tb.v"], "", FAILS)
        assert project.test({}, 10).output == bug.files[LOG] != "Errors: 0\n"
    assert (tmp_path / "rtl/add.v").read_text() == DESIGN
    assert "not empty" in evoharness(*PLANT, cwd=tmp_path, status=2)


@pytest.mark.parametrize(
    ("bench", "complaint"),
    [
        (BENCH.replace("a != 2", "a != 3"), "must pass before"),
        (BENCH.replace("Errors", "Count"), "caught none"),
        ("module tb; nothing it (); endmodule", "cannot compile"),
    ],
)
def test_a_testbench_that_cannot_tell_is_refused_and_nothing_is_written(tmp_path, bench, complaint):
    write_tree(tmp_path, FILES | {"tb/tb.v": bench})
    assert complaint in evoharness(*PLANT, cwd=tmp_path, status=2)
    assert not (tmp_path / "tasks").exists()


def test_a_project_s_own_command_runs_the_test(tmp_path):
    project = shutil.copytree(BUNDLED / "designs/cpu", tmp_path / "cpu")
    words = [*project.glob("rtl/*"), "--testbench", *project.glob("tb/*"), "--command", "sh run.sh"]
    words += ["--with", project / "run.sh", project / "model/iss.py", "--tasks", 4]
    evoharness("plant", *words, "--out", tmp_path / "tasks")
    bugs = load_bugs(tmp_path / "tasks").values()
    assert len({bug.declared.answer.file for bug in bugs}) >= 3
    assert all("TEST FAILED" in bug.files[LOG] for bug in bugs)


@pytest.mark.parametrize(
    ("line", "fails"),
    [
        *((line, False) for line in ("Errors: 0", "0 errors", "12 passed, 0 failed", "No errors.")),
        *((line, False) for line in ("Mismatches: 0 in 20 samples", "error count = 0", "PASS")),
        *((line, True) for line in ("FAIL a=0 b=1", "Mismatch at 0 ns", "FAILED: 0 of 5 passed")),
        *((line, True) for line in ("ERROR: 0 != 1", "10 errors", "0 ERROR y=1", "a=0 failed")),
    ],
)
def test_only_a_count_of_none_is_no_failure(line, fails):
    assert bool(Project({}, [], [], "").failure(ToolRun(0, line, 0, False))) == fails
