"""Both suites through the real command, with a scripted model whose skill follows its prompt."""

import json
import re

import pytest

from evoharness.suites.root_cause.bugs import BUNDLED, LOG, load_bugs
from tests.cli.running import evoharness, rows, summary
from tests.models.scripted_server import KEY, ScriptedServer, call
from tests.suites import problems
from tests.suites.harnesses import space, write_tree
from tests.suites.problems import gate

BUGS = load_bugs(BUNDLED)
BENCH = "module own; wire y; TopModule it (1'b1, 1'b1, y); initial #1 $display(y); endmodule"


def evolve(script, folder, *words):
    """Returns the proposer's requests."""
    with ScriptedServer(script) as server:
        settings = ["agent=claude", f"agent.base_url={server.url}", "workers=1", "limits.usd=100"]
        places = [f"run_dir={folder}", f"cache_dir={folder.parent / 'cache'}"]
        evoharness(*words, *settings, *places, env={"ANTHROPIC_API_KEY": KEY})
    return [json.dumps(r.body) for r in server.requests if "edits" in r.answer_fields]


def proposer(prompts):
    """Proposes each prompt once, and then only repeats itself."""
    left = list(prompts)

    def propose():
        edit = {"gene": "prompt", "op": "set", "value": left.pop() if left else prompts[0]}
        return call("submit", edits=[edit], rationale="Another way to work.")

    return propose


def assert_promoted_routed_and_reported(folder):
    decided = {(row["subject"], row["verdict"]) for row in rows(folder, "decision")}
    assert ("router", "promoted") in decided
    splits = {task["id"]: task["split"] for task in rows(folder, "run")[0]["tasks"]}
    assert {(splits[row["task_id"]], row["purpose"]) for row in rows(folder, "trial")} == {
        ("search", "search"),
        ("search", "confirm"),
        ("validation", "confirm"),
        ("held_out", "held_out"),
    }
    assert {row["outcome"] for row in rows(folder, "trial")} == {"passed", "failed"}
    assert "pass@5" in (folder / "report.html").read_text()
    held_out = summary(folder)["held_out"]
    assert held_out["seed"]["tasks_solved"] == 0
    assert held_out["routed"]["tasks_solved"] == held_out["tasks"]


def test_root_cause_harnesses_are_evolved_confirmed_routed_and_reported(tmp_path):
    for_most, for_cpp = space("root_cause").genes["prompt"].alternatives
    propose = proposer([for_most, for_cpp])

    def script(request):
        if "edits" in request.answer_fields:
            return propose()
        if (for_cpp if ".cpp" in request.task else for_most) not in request.system:
            return call("submit", location="run.sh:1")
        bug = next(bug for bug in BUGS.values() if bug.files[LOG].strip() in request.task)
        file = bug.declared.answer.file
        if request.turn == 1:
            return call("inspect", reads=[{"path": file}], searches=["rtl", "tb", "SPEC"])
        line = re.search(rf"^(\d+): +{re.escape(bug.declared.plant)}$", request.results[0], re.M)
        return call("submit", location=f"line {line[1]} of {file}")

    folder = tmp_path / "run"
    proposals = evolve(script, folder, "+experiment=root_cause", "limits.trials=120")
    assert_promoted_routed_and_reported(folder)
    assert proposals
    assert not [text for text in proposals if "cpu_1" in text or "bypass.v" in text]


def test_rtl_harnesses_are_evolved_confirmed_routed_and_reported(tmp_path):
    for_new, for_repair = space("rtl_tasks").genes["prompt"].alternatives
    propose = proposer([for_new, for_repair])

    def script(request):
        if "edits" in request.answer_fields:
            return propose()
        if (for_repair if "bug" in request.task else for_new) not in request.system:
            return call("submit", design=gate("a | b"))
        if "simulate" in request.tools and request.turn == 1:
            return call("simulate", design=gate("a & b"), testbench=BENCH)
        assert request.results in ([], ["1"])
        return call("submit", design=gate("a & b"))

    files = problems.verilog_eval("broken", "a &")
    for number in range(3):
        files |= problems.verilog_eval(f"new{number}", "a & b")
        files |= problems.verilog_eval(f"mend{number}", "a & b", "This AND gate has a bug.")
    folder, path = tmp_path / "run", write_tree(tmp_path / "my copy", files)
    evolve(script, folder, "+experiment=rtl_tasks", f"suite.path={path}", "limits.trials=100")
    assert_promoted_routed_and_reported(folder)
    assert list(summary(folder)["left_out"]) == ["broken"]
    table = json.loads(evoharness("query", folder, "success", "--json"))
    success = {row["policy"]: row for row in table if row["split"] == "held_out"}
    figures = ("first_trial", "two_of_five", "pass_at_5", "completion", "archive_union")
    assert [success["seed"][figure] for figure in figures] == [0, 0, 0, 1, 1]
    assert [success["routed"][figure] for figure in figures] == [1, 1, 1, 1, 1]


@pytest.mark.parametrize("experiment", ["root_cause", "rtl_tasks"])
def test_the_default_agent_stops_at_once_and_is_told_which_are_needed(experiment, tmp_path):
    said = evoharness(f"+experiment={experiment}", f"run_dir={tmp_path / 'run'}", status=2)
    assert "agent=claude, agent=openai or agent=command" in said
    assert not (tmp_path / "run").exists()
