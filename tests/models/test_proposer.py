import json
from dataclasses import replace

import pytest

from evoharness.agents.backends.settings import ProposerSettings
from evoharness.agents.proposer.model_proposer import ModelProposer
from evoharness.agents.team import Team
from evoharness.errors import UsageError
from evoharness.search.genome.genes import InvalidGenome
from evoharness.search.genome.space import Edit
from evoharness.search.proposer import Evidence, Parent, Relative, TaskRecord
from tests.models.scripted_server import Error, ScriptedServer, call, say
from tests.models.tiny import SEED, SPACE

TEXT_ID = "a" * 32
GOOD = {"gene": "tools", "op": "add", "value": "tier1_check"}
TOO_LONG = {"gene": "prompt", "op": "set", "value": "x" * 4001}
ATTEMPT = {"outcome": "refused", "reason": "y is wrong", "transcript": TEXT_ID, "cpu_s": 1.23}
TRIAL = {"id": 7, "task_id": "tiny", "outcome": "failed", "detail": "stuck", "attempts": [ATTEMPT]}
PARENT = Parent("p1", SEED, {"tiny": TaskRecord(3, 0, {"margin": -0.25})}, {"stuck": 3}, [TRIAL])
TRIED = Relative(
    "c1",
    ["p1"],
    "proposer",
    "Be firmer.",
    {"prompt": ("Improve the clock.", "Improve the clock. Pipeline deeply."), "lessons": (0, 4)},
    5,
    {"margin": -0.3},
    "rejected",
)


def check(edits):
    try:
        SPACE.apply(SEED, edits)
    except InvalidGenome as error:
        return str(error)
    return None


EVIDENCE = Evidence(
    key="proposal 1",
    space=SPACE,
    trigger="The champion keeps failing.",
    parents=[PARENT],
    lineage=[TRIED],
    blocked=[{"edits": [vars(Edit("lessons", "set", 4))], "blocked": "it repeats c1"}],
    read_text={TEXT_ID: "a" * 8000 + "the end"}.__getitem__,
    check=check,
)


def answer(*edits):
    return call("submit", edits=list(edits), rationale="Drafts are never tested.")


def propose(folder, script, evidence=EVIDENCE, **settings):
    with ScriptedServer(script) as server:
        proposer = ModelProposer(server.agent(folder), ProposerSettings(**settings))
        return proposer.propose(evidence), server


def test_it_sees_the_parents_their_results_and_every_rewrite_with_its_verdict(tmp_path):
    other = replace(PARENT, id="p2", genome={**SEED, "lessons": 8})
    proposal, server = propose(tmp_path, [answer(GOOD)], replace(EVIDENCE, parents=[PARENT, other]))
    assert (proposal.edits, proposal.rationale) == ([Edit(**GOOD)], "Drafts are never tested.")
    assert proposal.cost_usd == pytest.approx(server.billed_usd)
    assert '"high": 8' in server.requests[0].system
    for text in (
        SEED["prompt"],
        '"lessons": 8',
        "3 x stuck",
        "tiny: passed 0 of 3; margin -0.25",
        "refused (y is wrong)",
        "c1 (proposer, from p1) is rejected",
        '"" -> "Pipeline deeply."; lessons: 0 -> 4',
        "it repeats c1",
    ):
        assert text in server.requests[0].task


def test_it_reads_attempts_and_transcripts_a_page_at_a_time_and_nothing_else(tmp_path):
    reads = call("read_attempts", trial=7) + call("read_text", id=TEXT_ID)
    reads += call("read_text", id=TEXT_ID, offset=8000)
    reads += call("read_attempts", trial=8) + call("read_text", id="b" * 32)
    reads += call("read_text", id="../journal.jsonl")
    _, server = propose(tmp_path, [reads, answer(GOOD)])
    attempts, first, second, *closed, path = server.requests[1].results
    assert TEXT_ID in attempts
    assert first.endswith("go on from offset 8000]")
    assert second == "the end"
    assert [text.startswith("No such") for text in closed] == [True, True]
    assert path.startswith("Bad arguments")


def test_evidence_is_capped_and_a_model_s_own_rewrites_are_the_last_to_go(tmp_path):
    results = {f"task {i}": TaskRecord(1, 0, {"margin": 0.0}) for i in range(5000)}
    mutants = [replace(TRIED, id=f"m{i}", emitter="mutation") for i in range(5000)]
    evidence = replace(
        EVIDENCE, parents=[replace(PARENT, results=results)], lineage=[TRIED, *mutants]
    )
    _, server = propose(tmp_path, [answer(GOOD)], evidence, max_evidence_chars=4000)
    task = server.requests[0].task
    assert 3500 < len(task) - len(json.dumps(SEED)) < 4100
    for text in ("c1 (proposer", "m4999 (mutation", "more not shown", "3 x stuck"):
        assert text in task


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (TOO_LONG, "the most is 4000"),
        ({"gene": "lessons", "op": "set", "value": 99}, "from 0 to 8"),
        ({"gene": "model", "op": "set", "value": "claude-opus-5-6"}, "model cannot be edited"),
        ({"gene": "lessons", "op": "double"}, "edits.0.op"),
    ],
)
def test_edits_outside_the_declaration_are_sent_back_for_repair(tmp_path, edit, complaint):
    proposal, server = propose(tmp_path, [answer(edit), answer(GOOD)])
    assert complaint in server.requests[1].results[0]
    assert proposal.edits == [Edit(**GOOD)]


def test_after_one_repair_bad_edits_are_left_for_the_engine_to_block(tmp_path):
    proposal, server = propose(tmp_path, lambda _: answer(TOO_LONG))
    assert len(server.requests) == 2
    assert proposal.edits == [Edit(**TOO_LONG)]


def test_edits_as_json_in_plain_text_are_taken(tmp_path):
    text = f"I propose:\n```json\n{json.dumps({'rationale': 'Test.', 'edits': [GOOD]})}\n```"
    assert propose(tmp_path, [say(text)])[0].edits == [Edit(**GOOD)]


@pytest.mark.parametrize(
    ("reply", "cause"), [(say("Try harder."), "malformed"), (Error(529), "provider_error")]
)
def test_a_failed_proposal_has_no_edits_and_names_its_cause(tmp_path, reply, cause):
    proposal, _ = propose(tmp_path, lambda _: reply)
    assert not proposal.edits
    assert proposal.rationale.startswith(cause)


def test_it_is_on_with_claude_and_never_because_a_key_is_set(tmp_path):
    with ScriptedServer([answer(GOOD)]) as server:
        claude = {"name": "claude", "base_url": server.url, "models": ["claude-haiku-5-5"]}
        team = Team(claude, tmp_path, 10.0)
        assert Team({"name": "command"}, tmp_path, 10.0).proposer(ProposerSettings()) is None
        assert team.proposer(ProposerSettings(enabled=False)) is None
        with pytest.raises(UsageError, match="No price"):
            team.proposer(ProposerSettings(model="unheard-of"))
        team.proposer(ProposerSettings(model="claude-opus-5-6")).propose(EVIDENCE)
    assert server.requests[0].body["model"] == "claude-opus-5-6"
    assert team.account.spent().by_role.keys() == {"preflight", "proposer"}


def test_it_is_told_the_job_and_what_each_objective_means(tmp_path):
    with ScriptedServer([answer(GOOD)]) as server:
        ModelProposer(server.agent(tmp_path), ProposerSettings(), "It makes tea.").propose(EVIDENCE)
    assert "The agent's job: It makes tea." in server.requests[0].system
    assert "margin (higher is better). The slack of" in server.requests[0].system


def test_it_edits_one_folder_merges_another_in_and_sees_their_diffs(tmp_path):
    own = {"AGENTS.md": "Be brief.\nCheck twice.\n"}
    other = {"AGENTS.md": "Be brief.\n", "scripts/lint.sh": "echo clean\n"}
    parents = [
        replace(PARENT, genome={**SEED, "files": own}),
        replace(PARENT, id="p2", genome={**SEED, "files": other}),
    ]
    kin = replace(TRIED, diff={"files": ({}, own)})
    edits = [
        {"gene": "files", "op": "take", "key": "scripts/lint.sh"},
        {"gene": "files", "op": "replace", "key": "AGENTS.md", "old": "twice", "value": "once"},
        {"gene": "files", "op": "replace", "key": "AGENTS.md", "old": "brief", "value": "exact"},
    ]
    script = [call("read_file", path="p2/scripts/lint.sh"), answer(*edits)]
    proposal, server = propose(tmp_path, script, replace(EVIDENCE, parents=parents, lineage=[kin]))
    for text in ("==> AGENTS.md <==\nBe brief.", "-Check twice.", "+echo clean", "+Check twice."):
        assert text in server.requests[0].task
    assert server.requests[1].results == ["echo clean"]
    merged = SPACE.apply(parents[0].genome, proposal.edits)["files"]
    assert merged == {"AGENTS.md": "Be exact.\nCheck once.\n", "scripts/lint.sh": "echo clean\n"}
