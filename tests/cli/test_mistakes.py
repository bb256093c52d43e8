import sys

import pytest

from evoharness.assembly.search import with_money_limit
from evoharness.cli.config import compose
from evoharness.cli.main import COMMANDS, main
from tests.cli.running import CUSTOM, evoharness

LOOPBACK = "agent.base_url=http://127.0.0.1:9"
MAC = "+experiment=mac1500"


@pytest.fixture
def call(monkeypatch, tmp_path, capsys):
    """The command in this process, for what ends before any trial."""

    def run(*words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["evoharness", *words])
        monkeypatch.setenv("HYDRA_FULL_ERROR", "")
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["optimise"], "no command 'optimise'"),
        (["seed=1"], "+experiment=NAME"),
        (["+experiment=mac150"], "mac150"),
        ([MAC, "limits.trails=3"], "limits.trails"),
        ([MAC, "+limits.trails=3"], "limits.trails"),
        ([MAC, "limits.trials=many"], "limits.trials"),
        ([MAC, "limits.minutes=null"], "Nothing would end this run"),
        (
            [MAC, "agent=claude", LOOPBACK, "limits.minutes=null", "limits.usd=null"],
            "Nothing would",
        ),
        ([MAC, "workers=0"], "workers"),
        ([MAC, "agent=claud"], "rewriter"),
        ([MAC, "seed=0,1"], "multirun"),
        ([MAC, "suite.designs=[nothing]"], "no design nothing"),
        ([MAC, "suite.designs=fir"], "suite.designs"),
        ([MAC, "seed_genome=absent.yaml"], "absent.yaml"),
        (["+experiment=root_cause"], "agent=claude, agent=openai or agent=command"),
        (["+experiment=custom"], "suite._target_"),
        (["+experiment=custom", "suite._target_=absent.Suite"], "No module named 'absent'"),
        ([*CUSTOM, "+suite.colour=3"], "colour"),
        (["resume", "nowhere"], "nowhere"),
        (["check", "mac_array"], "FILE.v"),
        (["check", "mac_array", "absent.v"], "absent.v"),
        (["optimize", "fir", "--out", "o", "optimize.patience=0"], "optimize.patience"),
        (["query", "nowhere", "SELECT 1"], "nowhere"),
        (["init", "a.v", "--out", "o", "-P", "W=wide"], "needs an integer"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(call, tmp_path, words, cause):
    status, _, err = call(*words)
    assert status == 2
    assert err.startswith("evoharness: ")
    assert cause in err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_help_lists_every_command_and_experiment_and_each_command_has_its_own(call):
    status, out, _ = call("--help")
    assert status == 0
    assert all(name in out for name in (*COMMANDS, "mac1500", "blocks", "custom", "root_cause"))
    for name in COMMANDS:
        status, out, _ = call(name, "--help")
        assert (status, out.split()[:3]) == (0, ["usage:", "evoharness", name])


def test_a_missing_tool_is_named_before_any_work(tmp_path):
    bare = {"PATH": str(tmp_path)}
    said = evoharness(MAC, f"run_dir={tmp_path / 'run'}", status=2, env=bare)
    assert "apt-get install iverilog" in said
    assert not (tmp_path / "run").exists()
    assert "apt-get install opensta" in evoharness("doctor", status=2, env=bare)


def test_doctor_finds_the_tools_and_never_prints_the_key(call, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-secret")
    status, out, _ = call("doctor", f"signoff.flow.root={tmp_path}")
    assert (status, "sk-secret" in out) == (0, False)
    assert "ok       yosys" in out
    assert "missing  flow=orfs" in out


def test_files_already_in_the_folder_are_never_overwritten(call, tmp_path):
    (tmp_path / "summary.json").write_text("mine")
    assert call(*CUSTOM, "run_dir=.")[0] == call("optimize", "fir", "--out", ".")[0] == 2
    assert (tmp_path / "summary.json").read_text() == "mine"


def test_only_the_user_can_lift_the_money_limit_of_a_paid_run():
    def usd(*overrides):
        return with_money_limit(compose([*CUSTOM, *overrides])).limits.usd

    assert (usd(), usd("agent=claude"), usd("agent=claude", "limits.usd=null")) == (None, 10, None)


def test_a_seed_file_is_literal_however_it_was_saved(tmp_path):
    path = tmp_path / "mon génome.yaml"
    path.write_bytes("\ufeffprompt: 'é ${oc.env:HOME} ${'\r\nlessons: 3\r\n".encode())
    genes = compose([f"seed_genome={path}"]).genome["genes"]
    assert (genes["prompt"]["seed"], genes["lessons"]["seed"]) == ("é ${oc.env:HOME} ${", 3)
