import json
import os
from pathlib import Path

import psutil
import pytest

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.settings import CommandSettings
from evoharness.cli.config import compose
from evoharness.errors import UsageError
from evoharness.runs.suite import StopRun
from tests.cli.running import ROOT
from tests.cli.test_manual import commands
from tests.models.jobs import job
from tests.models.scripted_server import KEY
from tests.sandbox import HAS_SANDBOX
from tests.waiting import wait_until

START = {"design.v": "the start\n", "rtl/sub module.v": "é\n"}


def agent(folder, script, *words, **settings):
    settings = {"command": ["sh", "-c", script, "sh", *words], "sandbox": HAS_SANDBOX, **settings}
    settings = CommandSettings(**settings)
    return CommandAgent(settings, Account(folder, 10.0, settings.replay))


def test_the_command_finds_the_genome_and_the_task_and_only_what_it_leaves_counts(tmp_path):
    script = "echo It passes!; ls -A > list; cat list CLAUDE.md rtl/* TASK.md > design.v"
    work = agent(tmp_path, script).work(job(files=START))
    listing = "AGENTS.md\nCLAUDE.md\nTASK.md\ndesign.v\nlist\nrtl\n"
    assert work.answer["verilog"].startswith(f"{listing}Keep it short.é\nSpeed this up.")
    assert "It passes!" in work.transcript
    assert json.loads(work.activation)["genes"]["prompt"][0]["in"] == "AGENTS.md"


def test_genome_text_reaches_the_command_line_as_one_literal_word(tmp_path):
    text = "--yes $(echo ran) `echo ran` ${oc.env:HOME} {prompt} 'q\" \\n"
    asked = job(instructions=text, evidence={"prompt": [text]})
    script = 'printf "{prompt}|%s" "$1" > design.v'
    work = agent(tmp_path, script, "{prompt}").work(asked)
    assert work.answer["verilog"].startswith(f"{{prompt}}|Instructions:\n{text}\n\nTask:\nSpeed")
    assert json.loads(work.activation)["genes"]["prompt"][0]["in"] == "argument 4"


def test_only_named_variables_are_passed_and_their_values_are_not_recorded(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_SECRET", "not for the command")
    script = 'env | tee design.v; echo "length ${#ANTHROPIC_API_KEY}"'
    unnamed = agent(tmp_path / "a", script).work(job())
    assert "ANTHROPIC" not in unnamed.answer["verilog"]
    named = agent(tmp_path / "b", script, env=["ANTHROPIC_API_KEY"]).work(job())
    assert f"length {len(KEY)}" in named.transcript
    assert KEY not in repr(named)
    assert "OTHER_SECRET" not in repr(named)


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("true", "malformed"),
        ("rm design.v", "malformed"),
        ("rm design.v; mkfifo design.v", "malformed"),
        ('rm design.v; ln -s "$1" design.v', "malformed"),
        ("rm design.v; ln -s design.v design.v", "malformed"),
        ("yes | head -c 5000000 > design.v", "malformed"),
        ("echo no credit; exit 1", "provider_error"),
        ("echo new > design.v; exit 1", "answered"),
    ],
)
def test_each_way_of_ending_keeps_its_kind(tmp_path, script, outcome):
    (tmp_path / "hidden.v").write_text("the reference")
    work = agent(tmp_path, script, str(tmp_path / "hidden.v")).work(job(files=START))
    assert work.outcome == outcome


def test_home_is_not_inside_the_temporary_folder(tmp_path):
    script = 'touch "$HOME/a" "$TMPDIR/b" && printf "%s\\n" "$HOME" "$TMPDIR" > design.v'
    home, temporary = agent(tmp_path, script).work(job()).answer["verilog"].splitlines()
    assert not Path(home).is_relative_to(temporary)


def test_the_manuals_claude_code_may_simulate_and_has_a_spending_cap():
    page = ROOT / "docs/command-agents.md"
    (shown,) = (word for words in commands(page) for word in words if "=[claude," in word)
    words = CommandSettings(**compose(["agent=command", shown]).agent).command
    assert {"Bash(iverilog *)", "Bash(vvp *)"} <= set(words[words.index("--allowedTools") :])
    assert float(words[words.index("--max-budget-usd") + 1]) > 0


def test_a_file_saved_on_windows_reads_as_a_clean_one(tmp_path):
    work = agent(tmp_path, r"printf '\357\273\277a\r\nb\r\n' > design.v").work(job())
    assert work.answer == {"verilog": "a\nb\n"}


def test_the_deadline_ends_the_command_and_its_children(tmp_path):
    seconds = f"600.{os.getpid()}"
    work = agent(tmp_path, f"sleep {seconds} & wait", deadline_s=2).work(job(files=START))
    assert work.outcome == "timeout"
    wait_until(
        lambda: (
            ["sleep", seconds] not in (p.info["cmdline"] for p in psutil.process_iter(["cmdline"]))
        )
    )


def test_a_gene_that_is_in_no_file_is_inactive_and_runs_nothing(tmp_path):
    toucher = agent(tmp_path, 'touch "$1"', str(tmp_path / "ran"), sandbox=False)
    assert toucher.work(job(evidence={"guardrails": ["No latches."]})).outcome == "inactive"
    assert not (tmp_path / "ran").exists()


def test_a_finished_job_is_not_run_again_on_resuming_or_in_a_replay(tmp_path):
    script = 'echo run >> "$1"; cp "$1" design.v'
    first = agent(tmp_path / "run", script, str(tmp_path / "runs"), sandbox=False).work(job())
    assert (
        agent(tmp_path / "run", script, str(tmp_path / "runs"), sandbox=False).work(job()) == first
    )
    replay = agent(tmp_path / "replay", "exit 1", replay=tmp_path / "run")
    assert replay.work(job()) == first
    with pytest.raises(StopRun, match="no result"):
        replay.work(job(key="never asked"))


def test_a_command_may_be_one_text_with_a_relative_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my agent").write_text('#!/bin/sh\necho "$1" > design.v\n')
    (tmp_path / "my agent").chmod(0o755)
    settings = CommandSettings(command="'./my agent' 'two words'", sandbox=HAS_SANDBOX)
    assert (
        CommandAgent(settings, Account(tmp_path, 0)).work(job()).answer["verilog"] == "two words\n"
    )


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({}, "needs agent.command"),
        ({"command": "no-such-agent --yes"}, "no-such-agent is not a program"),
        ({"command": "sh", "env": ["NOT_SET_HERE"]}, "not set: NOT_SET_HERE"),
    ],
)
def test_a_command_that_cannot_work_is_refused_before_the_run(tmp_path, settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        CommandAgent(CommandSettings(**settings), Account(tmp_path, 0)).preflight()
