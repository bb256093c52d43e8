"""Whole runs through the command line, with a scripted model and the real gate and flow."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml

from evoharness.agents.backends.account import Account
from evoharness.agents.designers.design_prompt import FAMILIES
from tests.models.scripted_server import KEY, Error, ScriptedServer, call
from tests.models.tiny import BROKEN, PIPELINED, write_design
from tests.sandbox import HAS_SANDBOX

RULE = "Check each draft first, at ${any} cost: {{ always }}."
EDITS = [
    {"gene": "tools", "op": "add", "value": "tier1_check"},
    {"gene": "guardrails", "op": "add", "value": RULE},
]
# Mutation is left with `tools` alone, so that no sibling can be promoted in the child's place.
NARROW = [
    "genome.genes.lessons.high=0",
    "genome.genes.effort.options=[medium]",
    "+genome.genes.max_turns.enabled=false",
    "genome.genes.reports.options=[summary_slack]",
    "+genome.genes.reports.inert_options=[summary_slack]",
    "+genome.genes.tools.inert_options=[slow_paths,rewrite]",
    f"+genome.genes.fix_families.inert_options=[{','.join(FAMILIES)}]",
    "++genome.genes.max_tier1_regression_ns={low:0.2,optional:false,seed:0.2}",
]


def model(request):
    """Its first pipeline is always broken. It finds that out only if it is told to check."""
    if "edits" in request.answer_fields:
        return call("submit", edits=EDITS, rationale="Broken pipelines are submitted untested.")
    if RULE not in request.system or "tier1_check" not in request.tools:
        return call("submit", verilog=BROKEN, goal="pipeline the multipliers")
    if request.turn == 1:
        return call("tier1_check", verilog=BROKEN)
    assert request.results[0].startswith("Refused")
    return call("submit", verilog=PIPELINED, goal="delay the addend too")


def evoharness(*arguments, key=KEY):
    env = {n: v for n, v in os.environ.items() if not n.startswith("ANTHROPIC_")}
    env |= {"ANTHROPIC_BASE_URL": "http://127.0.0.1:0", "NO_PROXY": "*"}
    return subprocess.run(
        [sys.executable, "-m", "evoharness", *map(str, arguments)],
        env=env | ({"ANTHROPIC_API_KEY": key} if key else {}),
        capture_output=True,
        text=True,
    )


def rows(run, kind):
    journal = map(json.loads, (run / "journal.jsonl").read_text().splitlines())
    return [row for row in journal if row["kind"] == kind]


@pytest.fixture(scope="module")
def settings(tmp_path_factory, cache):
    design = write_design(tmp_path_factory.mktemp("designs") / "tiny")
    return [
        "+experiment=mac1500",
        f"suite.designs=[{design}]",
        "suite.target_mhz=3000",
        f"cache_dir={cache.folder}",
        "workers=1",
        "suite.attempts=8",
        "limits.minutes=null",
        "search.proposal_every=6",
        *NARROW,
    ]


@pytest.fixture(scope="module")
def story(tmp_path_factory, settings):
    """A run that meets an outage, is stopped by spent credit, and is resumed."""
    faults = {3: Error(529), 7: Error(402, "billing_error", "No credit is left.")}
    run = tmp_path_factory.mktemp("runs") / "story"
    with ScriptedServer(lambda r: faults.get(len(server.requests)) or model(r)) as server:
        claude = ["agent=claude", f"agent.base_url={server.url}", "agent.retries=0"]
        settings = [*settings, *claude, "limits.trials=48"]
        stopped = evoharness(*settings, f"run_dir={run}")
        assert stopped.returncode == 2, stopped.stderr
        resumed = evoharness("resume", run)
    assert resumed.returncode == 0, resumed.stderr
    return SimpleNamespace(run=run, server=server, stopped=stopped, settings=settings)


def test_the_proposer_adds_tier1_check_the_child_is_promoted_and_a_repeat_is_blocked(story):
    trials, proposals = rows(story.run, "trial"), rows(story.run, "proposal")
    seed_id, child_id = rows(story.run, "run")[0]["seed_genome_id"], proposals[0]["genome_id"]

    def attempts(genome_id):
        scored = [t for t in trials if t["genome_id"] == genome_id and t["metrics"]]
        return {attempt["outcome"] for trial in scored for attempt in trial["attempts"]}

    assert (attempts(seed_id), attempts(child_id)) == ({"refused"}, {"valid", "unchanged"})
    promoted = next(row for row in rows(story.run, "decision") if row["verdict"] == "promoted")
    assert (promoted["champion"], promoted["challenger"]) == (seed_id, child_id)
    assert (
        "tier1_check" in json.loads((story.run / "summary.json").read_text())["champion"]["tools"]
    )
    assert child_id in proposals[1]["blocked"]
    assert proposals[1]["genome_id"] is None


def test_an_outage_is_not_scored_and_spent_credit_stops_the_run_saying_why(story):
    outages = [t for t in rows(story.run, "trial") if t["outcome"] == "provider_error"]
    assert [trial["metrics"] for trial in outages] == [{}]
    assert "No credit is left." in story.stopped.stderr
    assert "Traceback" not in story.stopped.stderr


def test_no_attempt_is_paid_for_twice_and_the_spend_is_the_server_s_bill(story):
    attempts = {
        (trial["genome_id"], trial["seed"], attempt["index"])
        for trial in rows(story.run, "trial")
        for attempt in trial["attempts"]
        if attempt["outcome"] != "provider_error"
    }
    opened = [r for r in story.server.requests if r.turn == 1 and "verilog" in r.answer_fields]
    assert len(opened) == len(attempts) + 2  # The two that met a fault.
    assert Account(story.run, None).spent().usd == pytest.approx(story.server.billed_usd)


def test_an_estimate_is_printed_and_the_key_is_nowhere(story):
    assert "Rough estimate" in story.stopped.stdout
    assert KEY not in story.stopped.stdout + story.stopped.stderr
    assert not [p for p in story.run.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]


def test_a_replay_with_no_key_and_no_server_makes_the_same_run(story, tmp_path):
    run, settings = story.run, story.settings
    done = evoharness(*settings, f"agent.replay={run}", f"run_dir={tmp_path / 'again'}", key=None)
    assert done.returncode == 0, done.stderr

    def course(folder):
        trials = sorted((t["id"], t["genome_id"], t["metrics"]) for t in rows(folder, "trial"))
        return trials, [row["reason"] for row in rows(folder, "decision")]

    assert course(tmp_path / "again") == course(run)


def test_the_exported_champion_is_literal_and_seeds_a_command_agent(story, settings, tmp_path):
    run = story.run
    assert evoharness("export", run, "--out", tmp_path / "out").returncode == 0
    champion = json.loads((run / "summary.json").read_text())["champion"]
    assert yaml.safe_load((tmp_path / "out/genome.yaml").read_text()) == champion
    assert RULE in (tmp_path / "out/CLAUDE.md").read_text()

    (tmp_path / "fixed.v").write_text(PIPELINED)
    script = tmp_path / "agent.sh"
    script.write_text(f"grep -qF '{RULE}' AGENTS.md && cp '{tmp_path}/fixed.v' design.v\n")
    done = evoharness(
        *settings,
        *("agent=command", f"agent.command=[sh,{script}]", "limits.trials=1"),
        *(f"agent.mounts=[{tmp_path / 'fixed.v'}]", f"agent.sandbox={HAS_SANDBOX}"),
        *(f"seed_genome={tmp_path / 'out/genome.yaml'}", f"run_dir={tmp_path / 'seeded'}"),
    )
    assert done.returncode == 0, done.stderr
    assert rows(tmp_path / "seeded", "trial")[0]["attempts"][0]["outcome"] == "valid"
