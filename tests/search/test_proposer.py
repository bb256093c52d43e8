import math
from dataclasses import replace

import pytest

from evoharness.runs.limits import Limits
from evoharness.runs.suite import LimitReached, text_id
from evoharness.search.genome.space import Edit
from evoharness.search.proposer import Proposal
from tests.search.runs import Toy, rows, run, story

ADVICE = "Register the product."


class Prompted(Toy):
    def margin(self, genome, task):
        return 0.2 * (ADVICE in genome["prompt"]) - 0.1

    def run(self, genome, task, seed):
        said = f"transcript of {task.id}"
        result = super().run(genome, task, seed)
        return replace(result, attempts=[{"transcript": text_id(said)}], texts=[said])


class Scripted:
    """Always proposes the same prompt."""

    def __init__(self, answer=None):
        self.answer = answer or (lambda: [Edit("prompt", "set", ADVICE)])
        self.asked = []

    def propose(self, evidence):
        self.asked.append(evidence)
        return Proposal("It should help.", self.answer(), cost_usd=0.25, transcript="thinking")


def test_a_proposed_text_is_promoted_and_its_repeats_cost_no_trial(tmp_path):
    proposer = Scripted()
    summary = run(Prompted(), tmp_path, 150, proposer=proposer)
    assert summary.champion["prompt"] == ADVICE
    proposals = rows(tmp_path, "proposal")
    assert summary.as_json()["cost_usd"] == 0.25 * len(proposer.asked) == 0.25 * len(proposals)
    written = [row["id"] for row in rows(tmp_path, "genome") if row["emitter"] == "proposer"]
    assert written == [row["genome_id"] for row in proposals if not row["blocked"]]
    assert "it repeats" in proposer.asked[-1].blocked[0]["blocked"]
    relative = next(r for r in proposer.asked[-1].lineage if r.id == written[0])
    assert (relative.diff["prompt"][1], relative.rationale) == (ADVICE, "It should help.")
    assert relative.trials >= 4


def test_the_evidence_has_nothing_of_held_out_tasks_even_after_they_ran(tmp_path):
    run(Prompted(held_out=1), tmp_path, 60, proposer=Scripted())
    proposer = Scripted()
    run(Prompted(held_out=1), tmp_path, 140, proposer=proposer)
    assert proposer.asked
    for evidence in proposer.asked:
        for parent in evidence.parents:
            assert "t3" not in [*parent.results, *(trial["task_id"] for trial in parent.trials)]
            assert sum(parent.stops.values()) == len(parent.trials) > 0
            trial = parent.trials[0]
            assert evidence.read_text(trial["attempts"][0]["transcript"]).endswith(trial["task_id"])
        with pytest.raises(KeyError):
            evidence.read_text(text_id("transcript of t3"))


def test_a_resumed_run_never_asks_twice(tmp_path):
    run(Prompted(), tmp_path, 70, proposer=Scripted())
    expected, journal = story(tmp_path), tmp_path / "journal.jsonl"
    keys, whole = [row["key"] for row in rows(tmp_path, "proposal")], journal.read_bytes()
    journal.write_bytes(whole[: whole.index(b"\n", whole.index(b'{"kind":"proposal"')) + 1])
    proposer = Scripted()
    run(Prompted(), tmp_path, 70, proposer=proposer)
    assert [evidence.key for evidence in proposer.asked] == keys[1:]
    assert story(tmp_path) == expected


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda: [Edit("lessons", "set", math.nan)], "lessons must be a number"),
        (lambda: [Edit("alpha", "set", 1)], "alpha cannot be edited"),
        (lambda: 1 / 0, "it makes no edit"),
    ],
)
def test_a_bad_proposal_is_recorded_and_the_run_goes_on(answer, reason, tmp_path):
    assert run(Prompted(), tmp_path, 30, proposer=Scripted(answer)).as_json()["trials"] == 30
    assert reason in rows(tmp_path, "proposal")[0]["blocked"]


def test_the_proposers_spending_counts_against_the_limit(tmp_path):
    def refuse():
        raise LimitReached("no money")

    summary = run(Prompted(), tmp_path / "a", limits=Limits(usd=1), proposer=Scripted()).as_json()
    assert summary["ended_by"] == "usd"
    assert 0 < summary["cost_usd"] <= 1
    assert run(Prompted(), tmp_path / "b", proposer=Scripted(refuse)).as_json()["ended_by"] == "usd"
