"""A scripted run evolves a hook, and its result is exported and evaluated."""

import json
import re

from evoharness import evaluate, evolve
from evoharness.agents.backends.conversation import LAST_TURN
from evoharness.analysis.export import export
from evoharness.suites.root_cause.bugs import BUNDLED, LOG, load_bugs
from tests.models.scripted_server import KEY, ScriptedServer, call
from tests.sandbox import needs_sandbox
from tests.suites.harnesses import declaration

BUGS = load_bugs(BUNDLED)
PATH = "hooks/before_turn.sh"
HOOK = """grep -q '"turn": 2' && echo '{"force_answer": true}'; true\n"""


def model(request):
    """It knows the answer, but goes on reading until it is made to stop."""
    if "edits" in request.answer_fields:
        assert "force_answer" in request.system
        assert re.search(r"timeout: out of turns", request.task) or PATH in request.task
        edit = {"gene": "files", "op": "set", "key": PATH, "value": HOOK}
        return call("submit", edits=[edit], rationale="It never answers by itself.")
    if LAST_TURN not in request.latest:
        return call("inspect", searches=["module"])
    bug = next(bug for bug in BUGS.values() if bug.files[LOG].strip() in request.task)
    answer = bug.declared.answer
    return call("submit", location=f"{answer.file}:{answer.lines[0]}")


@needs_sandbox
def test_a_hook_that_forces_an_answer_is_evolved_shown_to_run_promoted_and_exported(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    declared = declaration("root_cause")
    # No gene but the folder can force an answer.
    declared["genes"]["force_answer"] = {"kind": "integer", "low": 0, "high": 0, "seed": 0}
    declared["genes"]["max_turns"] |= {"high": 2, "seed": 2}
    with ScriptedServer(model) as server:
        settings = {"agent": server.settings("openai"), "genome": declared, "workers": 1}
        run = evolve("root_cause", run_dir=tmp_path / "run", limits={"trials": 48}, **settings)
        exported = export(run.folder, tmp_path / "out")
        scored = evaluate(
            "root_cause",
            ["seed", tmp_path / "out"],
            trials=1,
            run_dir=tmp_path / "scored",
            **settings,
        )
    assert (run.promotions, run.champion["files"]) == (1, {PATH: HOOK})
    confirming = run.sql(
        """SELECT activation FROM attempts JOIN runs USING (run_id)
        WHERE purpose = 'confirm' AND genome_id = champion_id"""
    )["activation"]
    proofs = [json.loads((run.folder / "texts" / name).read_text()) for name in confirming]
    assert len(proofs) >= 5
    assert all(proof["hooks"] == [{"path": PATH, "runs": 2, "changes": 1}] for proof in proofs)
    assert (tmp_path / "out" / PATH).read_text() == HOOK
    assert "the run's answer" in exported.what
    totals = [row for row in scored.summary["evaluation"] if row["split"] is None]
    assert [(row["first_trial"], row["completion"]) for row in totals] == [(0, 0), (1, 1)]
