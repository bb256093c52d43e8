"""Each kind of YAML file gives the values that its author meant, or a message."""

import json

import pytest

from evoharness.eda_flow.design import load_design
from evoharness.errors import UsageError
from evoharness.settings.config import read_mapping
from evoharness.suites.root_cause.bugs import load_bugs
from evoharness.suites.rtl_tasks import cvdp
from evoharness.suites.rtl_tasks.problem import Unusable
from evoharness.yaml_text import dump_yaml
from tests.cli.running import evoharness
from tests.suites.problems import cvdp_generation

ANSWER = "answer:\n  file: rtl/fifo.v\n  lines: [12]\n"


@pytest.fixture
def genome(tmp_path):
    def genome(text):
        (tmp_path / "genome.yaml").write_text(text)
        return read_mapping(tmp_path / "genome.yaml", "seed_genome")

    return genome


@pytest.fixture
def task(tmp_path):
    def task(text):
        (tmp_path / "bug/workspace/rtl").mkdir(parents=True)
        (tmp_path / "bug/workspace/rtl/fifo.v").write_text("q <= d;\n" * 20)
        (tmp_path / "bug/failure.log").write_text("FAIL")
        (tmp_path / "bug/task.yaml").write_text(text)
        return load_bugs(tmp_path)["bug"]

    return task


@pytest.fixture
def design(tmp_path):
    def design(text):
        (tmp_path / "m.v").write_text("module m; endmodule")
        (tmp_path / "design.yaml").write_text(f"top: m\nbaseline: m.v\nclock: clk\n{text}")
        return load_design(tmp_path)

    return design


def test_a_designs_numbers_are_decimal_and_its_keys_are_names(design):
    loaded = design("parameters: {W: 012, N: 09, ON: 0x10}\ntarget_mhz: 0750\nmay_be_late: busy")
    assert loaded.parameters == {"W": 12, "N": 9, "ON": 16}
    assert (loaded.target_mhz, loaded.may_be_late) == (750, ("busy",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parameters: {W: 1:30}", "parameters.W"),
        ("parameters: {W: 8'hff}", "plain integer"),
        ("free_registers: a_q, b_q", r"must be a list, such as \[a, b\]"),
        ("reset: {name: on, active_low: no, asynchronous: no}", "reset.name.*in quotes"),
        ("description: Fixes bug #12 of the old block", "line 4.*YAML comment"),
    ],
)
def test_a_design_that_would_be_misread_is_refused(design, text, message):
    with pytest.raises(UsageError, match=message):
        design(text)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("012", 12),
        ("-010", -10),
        ("1e-3", 0.001),
        ("1:30", "1:30"),
        ("2024-01-01", "2024-01-01"),
        ("yes", True),
        ("4 #1 was too few", 4),
        ("two words # a comment", "two words"),
        ("word #comment", "word"),
        ("'q <= #1 d;' #2", "q <= #1 d;"),
        ("|\n  q <= #1 d;\n", "q <= #1 d;\n"),
        ("{<<: {a: 1, b: 1}, b: 2}", {"a": 1, "b": 2}),
    ],
)
def test_a_genomes_value(genome, written, value):
    assert genome(f"gene: {written}") == {"gene": value}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lessons: 4\nprompt: first\nlessons: 0\n", "line 3 repeats the key lessons"),
        ("notes: {a: 1, 'a': 2}", "repeats the key a"),
        ("prompt: Never write #delays in RTL", "`#delays in RTL` is a YAML comment"),
        ("notes:\n  - Drop each #1\n", "line 2.*YAML comment"),
    ],
)
def test_a_genome_that_would_be_misread_is_refused(genome, text, message):
    with pytest.raises(UsageError, match=message):
        genome(text)


@pytest.mark.parametrize(
    ("usual", "written"),
    [("[12]", "[012]"), ("[12]", "12"), ("rtl/", "./rtl/"), ("rtl/", "rtl\\")],
)
def test_a_tasks_answer_may_be_written_in_other_ways(task, usual, written):
    answer = task(ANSWER.replace(usual, written)).declared.answer
    assert (answer.file, answer.lines) == ("rtl/fifo.v", (12,))


@pytest.mark.parametrize(
    "plant", ["q <= #1 d;", "q <= # 1 d;", "#1 q = d;", "fifo #(8) u (", "q <= #DELAY d;"]
)
def test_a_plant_that_yaml_would_cut_is_refused(task, plant):
    with pytest.raises(UsageError, match=r"line 4.*is a YAML comment"):
        task(f"{ANSWER}plant: {plant}\n")


def test_a_task_with_a_repeated_key_is_refused(task):
    with pytest.raises(UsageError, match="line 4 repeats the key lines"):
        task(f"{ANSWER}  lines: [13]\n")


def test_what_is_written_is_read_back(genome):
    values = {"a": ["1e3", "09", "012", "1:30", "q <= #1 d;", "no", "2024-01-01"], "b": 1e-9}
    assert genome(dump_yaml(values)) == values


@pytest.mark.parametrize(
    ("line", "status", "printed"),
    [("seed: 012", 0, "\nseed: 12\n"), ("label: run #2 of 3", 2, "line 3: `#2 of 3` is a YAML")],
)
def test_a_users_experiment_is_read_by_the_same_rules(tmp_path, line, status, printed):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text(f"\ufeff---\n# @package _global_\n{line}\n")
    words = ["+experiment=mine", "--config-dir", tmp_path, "--cfg", "job"]
    assert printed in evoharness(*words, status=status)


def test_a_cvdp_problem_whose_compose_file_repeats_a_key_is_unusable(tmp_path):
    problem = cvdp_generation()
    problem["harness"]["files"]["docker-compose.yml"] += "\nservices: {}"
    (tmp_path / "problems.jsonl").write_text(json.dumps(problem))
    with pytest.raises(Unusable, match="line 2 repeats the key services"):
        cvdp.find(tmp_path)["write"]()
