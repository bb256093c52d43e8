import pytest
import yaml

from evoharness.analysis.export import export
from evoharness.errors import UsageError
from evoharness.runs.journal import JOURNAL, writing
from tests.analysis.journals import decision, genome, header, write_run

GENES = {
    "prompt": {"kind": "text"},
    "domain_notes": {"kind": "texts"},
    "by_family": {"kind": "mapping"},
    "unused": {"kind": "texts"},
    "max_reads": {"kind": "integer", "description": "Reads past this many are refused."},
    "effort": {"kind": "choice"},
    "batch": {"kind": "integer", "description": "Requests sent at once."},
}
CHAMPION = {
    "prompt": "Café: ${oc.env:HOME}\n- no: {{ template }}\x85",
    "domain_notes": ["no", "1e3"],
    "by_family": {"fsm": "Draw the states."},
    "unused": [],
    "max_reads": 4,
    "effort": "high",
    "batch": 2,
}
STEP = {"kind": "step", "seen": 0, "orders": [], "memory": {}}


@pytest.fixture
def run(tmp_path):
    genomes = {"ab1": CHAMPION, "ab2": {**CHAMPION, "max_reads": 9}}
    header = {"format": 1, "config": {"genome": {"genes": GENES}}, "seed_genome_id": "ab1"}
    with writing(tmp_path / "run" / JOURNAL, lambda *_: None) as journal:
        journal.append(
            [
                {"kind": "run", **header},
                *({"kind": "genome", "id": name, "genome": g} for name, g in genomes.items()),
                STEP,
            ]
        )
    return tmp_path / "run"


def test_texts_are_written_word_for_word_and_the_yaml_reads_back_the_same(run, tmp_path):
    agents, claude, genome = export(run, tmp_path / "my harness").paths
    assert yaml.safe_load(genome.read_bytes()) == CHAMPION
    assert agents.read_text("utf-8") == claude.read_text("utf-8")
    assert agents.read_text("utf-8") == (
        f"{CHAMPION['prompt']}\n\n## Domain notes\n\n- no\n- 1e3\n\n"
        "## By family\n\n- fsm: Draw the states.\n\n## How to work\n\n"
        "- Read at most 4 stretches of source, of up to 120 lines each.\n\n## Settings\n\n"
        "This harness was measured with these settings. Follow them where you can.\n\n"
        "- `batch: 2` Requests sent at once.\n"
    )


def test_another_genome_is_named_by_an_id_that_fits_only_it(run, tmp_path):
    assert (
        yaml.safe_load(export(run, tmp_path / "out", "ab2").paths[-1].read_bytes())["max_reads"]
        == 9
    )
    for unclear in ("ab", "zz"):
        with pytest.raises(UsageError, match="The champion is ab1"):
            export(run, tmp_path / "out", unclear)


def test_the_user_s_own_instructions_are_never_overwritten(run, tmp_path):
    (tmp_path / "CLAUDE.md").write_text("Mine.")
    with pytest.raises(UsageError, match="already there"):
        export(run, tmp_path)
    assert (tmp_path / "CLAUDE.md").read_text() == "Mine."
    assert not (tmp_path / "AGENTS.md").exists()
    assert export(run, tmp_path / "out") == export(run, tmp_path / "out")


@pytest.mark.parametrize(
    ("search", "confirmation", "is_confirmed"),
    [("archive", True, True), ("archive", False, False), ("greedy", True, False)],
)
def test_an_answer_that_no_test_confirmed_is_called_so(
    tmp_path, search, confirmation, is_confirmed
):
    first = header()
    first["config"]["search"] |= {"name": search, "confirmation": confirmation}
    first["config"]["genome"] = {"genes": {"batch": GENES["batch"]}}
    rows = genome("seed", batch=1), genome("new", batch=2), decision("new"), STEP
    said = export(write_run(tmp_path / "run", first, *rows), tmp_path / "out").what
    assert "harness new" in said and ("NOT confirmed" not in said) == is_confirmed
