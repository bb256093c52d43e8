"""A path on the command line is taken as it was typed."""

import pytest

from evoharness.cli import resume
from evoharness.cli.config import composed
from tests.cli.running import CUSTOM, evoharness

NAMES = ["it's", "lr=0.1", "1e3", "007", "true", "a,b", "[x]", "(é) #1: *", 'a "b" c\\', "$x%y"]


@pytest.mark.parametrize("name", NAMES)
def test_every_setting_that_is_a_path_is_taken_as_typed(name):
    keys = ["run_dir", "cache_dir", "seed_genome", "+suite.path", "agent.replay"]
    keys += ["flow.root", "flow.yosys_exe", "signoff.flow.keep_dir"]
    values = composed(["agent=command", "flow=orfs", *(f"{k}={name}" for k in keys)], "config")
    for key in keys:
        found = values
        for part in key.lstrip("+").split("."):
            found = found[part]
        assert found == name, key


@pytest.mark.parametrize(
    ("override", "value"),
    [
        ("suite.designs=[it's, 1e3,'a,b',é]", ["it's", "1e3", "a,b", "é"]),
        ("suite.held_out=[]", []),
        ("suite.held_out=[bundled:alu,./fir]", ["bundled:alu", "./fir"]),
        ("cache_dir='a b'", "a b"),
        ("cache_dir=null", None),
        ("cache_dir=~/c", "/home/me/c"),
        ("cache_dir=c=${seed}", "c=0"),
        ("seed_genome={lessons:3}", {"lessons": 3}),
    ],
)
def test_lists_quotes_null_and_interpolation_keep_their_meaning(override, value, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    values = composed(["+experiment=blocks", override], "config")
    section, _, name = override.partition("=")[0].rpartition(".")
    assert values.get(section, values)[name] == value


def test_resume_takes_a_path_as_typed_too(monkeypatch):
    changes = []
    monkeypatch.setattr(resume, "resume_run", lambda _, given, __: changes.append(given))
    for name in [*NAMES, "0"]:
        resume.main(["run", f"cache_dir={name}", "limits.usd=null", "limits.minutes=1.5"])
        assert changes[-1] == {"cache_dir": name, "limits.usd": None, "limits.minutes": 1.5}


@pytest.mark.parametrize(("mode", "journal"), [([], "."), (["-m"], "0")])
def test_a_run_is_made_in_the_folder_that_was_typed(tmp_path, mode, journal):
    name = "it's lr=0.1,1e3"
    evoharness(*mode, *CUSTOM, "limits.trials=1", "workers=1", f"run_dir={name}", cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name / journal / "journal.jsonl").is_file()
