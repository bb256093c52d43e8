"""Harnesses made of files: what each kind of file does, and what its code cannot reach."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.conversation import LAST_TURN
from evoharness.agents.backends.harness.code import run_code
from evoharness.agents.backends.harness.sandbox import Sandbox
from evoharness.agents.backends.settings import CommandSettings
from evoharness.cli.config import compose
from evoharness.errors import UsageError
from evoharness.search.genome.genes import InvalidGenome
from evoharness.search.genome.space import Edit, declare
from evoharness.suites.root_cause.bugs import BUNDLED
from tests.models.jobs import CODE, SUBMITTED, job
from tests.models.scripted_server import KEY, Error, call
from tests.models.test_command import START, agent
from tests.models.test_conversation import ECHOED, converse
from tests.models.tiny import DECLARATION, SEED, SPACE
from tests.sandbox import needs_sandbox
from tests.suites.harnesses import write_tree

SKILL = "---\nname: adders\ndescription: When a sum is slow.\n---\nUse a prefix tree.\n"
HELPER = {".claude/agents/scout.md": "---\ndescription: Looks around.\n---\nYou scout.\n"}


def hook(expression):
    return f"import json, sys\ngiven = json.load(sys.stdin)\nprint(json.dumps({expression}))\n"


def hook_counts(work):
    return {h["path"]: (h["runs"], h["changes"]) for h in json.loads(work.activation)["hooks"]}


def test_instructions_are_always_shown_and_a_skill_only_when_it_is_read(tmp_path):
    path = ".claude/skills/adders/SKILL.md"
    harness = {"AGENTS.md": "Mind the reset.\n", "CLAUDE.md": "@AGENTS.md\n", path: SKILL}
    work, server = converse(
        tmp_path, [call("read_skill", path=path), SUBMITTED], job(harness=harness)
    )
    first, second = server.requests
    assert first.system.startswith("Keep it short.\n\nMind the reset.\n\n")
    assert f"{path}: When a sum is slow." in first.system
    assert "prefix tree" not in json.dumps(first.body)
    assert "prefix tree" in second.results[0]
    assert [find["in"] for find in json.loads(work.activation)["genes"]["files"]] == ["system"] * 2


def test_a_sub_agent_is_paid_for_in_its_trial_and_its_outage_is_no_score(tmp_path):
    asked = call("delegate", path=next(iter(HELPER)), task="Find the clock.")
    script = [asked, call("submit", report="It is clk."), SUBMITTED]
    work, server = converse(tmp_path / "a", script, job(harness=HELPER))
    assert (server.requests[1].system, server.requests[1].tools) == (
        "You scout.\n",
        ["echo", "submit"],
    )
    assert server.requests[2].results == ["It is clk."]
    assert work.cost_usd == pytest.approx(server.billed_usd)
    work, _ = converse(tmp_path / "b", [asked, Error(400), SUBMITTED], job(harness=HELPER))
    assert work.outcome == "provider_error"


@needs_sandbox
def test_hooks_run_around_tool_calls_and_answers_and_the_proof_counts_them(tmp_path, provider):
    harness = {
        "hooks/before_turn.py": hook("{'force_answer': len(given['history']) == 2}"),
        "hooks/before_tool.py": hook(
            "{'refuse': 'Not that.'} if given['arguments']['word'] == 'no' "
            "else {'arguments': {'word': 'ho'}}"
        ),
        "hooks/after_tool.sh": """grep -q 'ho on turn' && echo '{"result": "changed"}'""",
        "hooks/before_answer.py": hook("{'answer': {'goal': given['answer']['goal'].upper()}}"),
    }
    script = [call("echo", word="no"), ECHOED, SUBMITTED]
    work, server = converse(tmp_path, script, job(harness=harness, force_answer=False))
    assert [r.results for r in server.requests[1:]] == [["Not that."], [f"changed\n\n{LAST_TURN}"]]
    assert (work.answer, work.forced) == ({"verilog": CODE, "goal": "SHORTEN THE PATH"}, True)
    assert list(hook_counts(work).values()) == [(3, 1), (2, 2), (1, 1), (1, 1)]


@needs_sandbox
@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("raise SystemExit('bwrap: it broke')", "it broke"),
        ("print('yes')", "must print JSON"),
        (hook("{'result': 'x'}"), "force_answer or message"),
        (hook("{'force_answer': 'yes'}"), "must print JSON"),
    ],
)
def test_a_broken_hook_is_the_harness_s_own_failure(tmp_path, code, complaint):
    work, _ = converse(tmp_path, [], job(harness={"hooks/before_turn.py": code}))
    assert work.outcome == "malformed"
    assert complaint in work.detail


@needs_sandbox
def test_a_script_works_on_a_copy_of_the_task_s_files(tmp_path):
    harness = {"scripts/count.sh": 'wc -c "$1"; rm "$1"; exit 3'}
    run = call("run_script", path="scripts/count.sh", arguments=["design.v"])
    _, server = converse(tmp_path, [run + run, SUBMITTED], job(harness=harness, files=START))
    assert server.requests[1].results == ["10 design.v\n\n[exit status 3]"] * 2


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


REACH = """
import os, socket, sys
def can(act):
    try:
        act()
    except OSError:
        return False
    return True
print(can(lambda: open(sys.argv[1]).read()), can(lambda: open(sys.argv[2]).read()),
      can(lambda: socket.create_connection(("127.0.0.1", int(sys.argv[3])), 5)),
      "ANTHROPIC_API_KEY" in os.environ)
"""


def reach(tmp_path, port):
    secret = write_tree(tmp_path, {"elsewhere/secret.txt": "hidden"}) / "elsewhere/secret.txt"
    return [str(secret), str(BUNDLED / "cpu_1/task.yaml"), str(port)]


@needs_sandbox
def test_a_hook_reads_no_file_outside_its_folder_and_reaches_no_server(tmp_path, listener):
    places = reach(tmp_path, listener)
    outside = subprocess.run([sys.executable, "-c", REACH, *places], capture_output=True, text=True)
    assert outside.stdout == "True True True True\n"
    code = f"import sys\nsys.argv[1:] = {places!r}\n{REACH}"
    work, _ = converse(tmp_path / "run", [], job(harness={"hooks/before_turn.py": code}))
    assert work.detail.endswith("not: False False False False\n")


@needs_sandbox
def test_code_cannot_change_its_own_folder_or_see_what_is_hidden_among_the_system_s_files():
    harness = {"scripts/look.sh": 'touch "$HARNESS/x"; ls -A /usr/share | head -1'}
    assert run_code(Sandbox(), harness, {}, "scripts/look.sh").output
    ran = run_code(Sandbox((Path("/usr/share"),)), harness, {}, "scripts/look.sh")
    assert (ran.output, "Read-only" in ran.errors) == ("", True)


@needs_sandbox
def test_a_command_keeps_its_network_and_key_and_the_harness_s_code_gets_neither(
    tmp_path, listener
):
    words = " ".join(reach(tmp_path, listener))
    script = f"python3 own.py {words}; python3 scripts/reach.py {words}; "
    script += 'scripts/key.sh "$ANTHROPIC_API_KEY"'
    harness = {"scripts/reach.py": REACH, "scripts/key.sh": 'echo "length ${#1}"'}
    asked = job(harness=harness, files={"own.py": REACH})
    work = agent(tmp_path / "run", script, env=["ANTHROPIC_API_KEY"]).work(asked)
    assert "False False True True\nFalse False False False\n" in work.transcript
    assert f"length {len('[ANTHROPIC_API_KEY]')}" in work.transcript
    assert len(KEY) != len("[ANTHROPIC_API_KEY]")


@needs_sandbox
def test_a_mount_shows_a_folder_but_never_the_answers_in_it(tmp_path):
    write_tree(tmp_path, {"notes.txt": "shown", "tasks/a/task.yaml": "the answer"})
    command = ["sh", "-c", f"cat {tmp_path}/notes.txt {tmp_path}/tasks/a/* > design.v"]
    settings = CommandSettings(command=command, mounts=[tmp_path])
    hiding = CommandAgent(settings, Account(tmp_path / "run", 0), Sandbox((tmp_path / "tasks",)))
    assert hiding.work(job()).answer == {"verilog": "shown"}


@needs_sandbox
def test_a_command_finds_the_files_and_is_run_again_if_a_hook_refuses_its_answer(tmp_path):
    harness = {
        "CLAUDE.md": "Mind the reset.\n",
        ".claude/skills/adders/SKILL.md": SKILL,
        "hooks/before_answer.py": hook(
            "{} if 'more' in open('design.v').read() else {'refuse': 'Say more.'}"
        ),
    }
    script = (
        "cat CLAUDE.md .claude/skills/*/* > design.v; grep -o 'Say more' TASK.md >> design.v; true"
    )
    work = agent(tmp_path, script).work(job(harness=harness))
    assert (work.outcome, work.detail) == ("answered", "")
    assert work.answer == {"verilog": f"Keep it short.\n\nMind the reset.{SKILL}Say more\n"}
    assert hook_counts(work) == {"hooks/before_answer.py": (2, 1)}


def test_with_no_sandbox_code_and_commands_are_refused(tmp_path, monkeypatch):
    boxless = declare(DECLARATION, provides={"model_agent"}, no_code="there is none")
    assert boxless.apply(SEED, [Edit("files", "set", "Be brief.", "AGENTS.md")])["files"]
    with pytest.raises(InvalidGenome, match="it needs a sandbox, and there is none"):
        boxless.apply(SEED, [Edit("files", "set", "print()", "hooks/before_turn.py")])
    monkeypatch.setattr("evoharness.agents.backends.command.sandbox_fault", lambda: "there is none")
    with pytest.raises(UsageError, match=r"agent\.sandbox=false"):
        agent(tmp_path, "true", sandbox=True).preflight()


@pytest.mark.parametrize(
    "files",
    [
        {"scripts/../../x.sh": "x"},
        {"/etc/x.md": "x"},
        {"hooks/on_start.py": "x"},
        {".claude/settings.json": "{}"},
        {"scripts/a": "x", "scripts/a/b": "x"},
        {"AGENTS.md": "x" * 40_001},
        {f"scripts/{n}.sh": "x" for n in range(41)},
    ],
)
def test_a_folder_stays_within_its_declared_paths_and_sizes(files):
    with pytest.raises(InvalidGenome):
        SPACE.check({**SEED, "files": files})


def test_a_project_seeds_the_folder_with_only_its_instructions_and_skills(tmp_path):
    own = {"AGENTS.md": b"\xef\xbb\xbfBe brief.\r\n", ".claude/skills/adders/SKILL.md": SKILL}
    private = {".claude/settings.json": KEY, ".claude/skills/adders/.env": KEY, "rtl/a.v": CODE}
    project = write_tree(tmp_path / "my project", own | private)
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    config = compose(
        ["+experiment=root_cause", "agent=claude", f"genome.genes.files.seed={project}"]
    )
    assert config.genome["genes"]["files"]["seed"] == {
        ".claude/skills/adders/SKILL.md": SKILL,
        **dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "Be brief.\n"),
    }
