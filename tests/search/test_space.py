import copy
import math
from importlib.resources import files
from random import Random

import pytest
import yaml

from evoharness.errors import UsageError
from evoharness.search.genome.genes import InvalidGenome
from evoharness.search.genome.space import Edit, declare, genome_id
from tests.search.runs import SPACE

TIMING = yaml.safe_load((files("evoharness.conf") / "genome/timing.yaml").read_text())
EVERY_KIND = {
    "genes": {
        "text": {"kind": "text", "seed": "a", "alternatives": ["b ${c}", "{{ d }}"]},
        "texts": {"kind": "texts", "seed": ["x"], "alternatives": ["y", "z"], "max_items": 2},
        "notes": {"kind": "mapping", "seed": {}, "keys": ["fifo", "alu"]},
        "subset": {"kind": "subset", "options": ["p", "q"], "seed": []},
        "choice": {"kind": "choice", "options": ["p", "q", "r"], "seed": "q"},
        "weights": {"kind": "weights", "options": ["p", "q", "r"], "seed": {"p": 1, "q": 2}},
        "integer": {"kind": "integer", "low": -2, "high": 40, "seed": 0},
        "number": {"kind": "number", "low": 0.1, "high": 0.7, "optional": True, "seed": None},
        "flag": {"kind": "flag", "seed": False},
    },
    "descriptors": {"c": {"gene": "choice"}, "n": {"gene": "number", "edges": [0.1, 0.4]}},
    "objectives": {"solved": {}},
}


def walk(space, steps=400):
    rng, genome = Random(0), space.seed_genome
    for _ in range(steps):
        genome = space.mutated(genome, rng)
        yield genome
        yield {**genome, **{name: space.genes[name].sample(rng) for name in space.mutable}}


def test_the_seed_harness_has_the_public_shape():
    assert {**SPACE.seed_genome, "prompt": "..."} == {
        "prompt": "...",
        "reports": ["summary_slack"],
        "tools": [],
        "lessons": 0,
        "fix_families": {
            "micro_optimization": 0.5,
            "logic_restructure": 0.4,
            "pipeline_register": 0.1,
        },
        "max_tier1_regression_ns": None,
        "guardrails": ["testbench must pass"],
    }


@pytest.mark.parametrize("config", [TIMING, EVERY_KIND])
def test_every_mutant_is_canonical_and_has_a_cell(config):
    space = declare(config)
    genomes = list(walk(space))
    for genome in genomes:
        assert genome_id(space.check(genome)) == genome_id(genome)
        for name, index in zip(space.descriptors, space.cell(genome), strict=True):
            assert 0 <= index < len(space.labels(name))
    assert all(any(g[name] != space.seed_genome[name] for g in genomes) for name in space.mutable)


def test_inert_genes_and_options_are_reported_and_never_change():
    inert = {"lessons", "reports.summary_slack", "fix_families.pipeline_register", "no_such_gene"}
    space = declare(TIMING, inert=inert)
    assert set(space.inert) == inert - {"no_such_gene"}
    for genome in walk(space):
        assert genome["lessons"] == 0
        assert "summary_slack" in genome["reports"]
        assert genome["fix_families"]["pipeline_register"] == 0.1
    for edit in Edit("lessons", "set", 3), Edit("reports", "remove", "summary_slack"):
        with pytest.raises(InvalidGenome):
            space.apply(space.seed_genome, [edit])


def test_genes_for_models_exist_only_for_model_agents():
    assert all(set(genome["tools"]) <= {"tier1_check"} for genome in walk(SPACE))
    space = declare(TIMING, provides={"model_agent"})
    assert space.seed_genome.keys() - SPACE.seed_genome.keys() == {"max_turns", "effort", "files"}
    assert "cost_usd" not in space.objectives
    config = copy.deepcopy(TIMING)
    config["genes"]["model"]["enabled"] = True
    assert "cost_usd" in declare(config, provides={"model_agent", "paid_model"}).objectives
    config["objectives"]["cost_usd"] = {"with_gene": "model"}
    assert "cost_usd" in declare(config, provides={"model_agent"}).objectives
    assert "cost_usd" not in declare(config).objectives


def test_typed_edits_apply_in_order_and_leave_the_parent_alone():
    space = declare(EVERY_KIND)
    before = copy.deepcopy(space.seed_genome)
    edits = [
        Edit("texts", "add", "${oc.env:HOME}"),
        Edit("texts", "remove", "x"),
        Edit("notes", "set", "Check the pointers.", key="fifo"),
        Edit("weights", "remove", key="q"),
    ]
    changed = {
        "texts": ["${oc.env:HOME}"],
        "notes": {"fifo": "Check the pointers."},
        "weights": {"p": 1.0, "q": 0.0},
    }
    assert space.apply(space.seed_genome, edits) == before | changed
    assert space.seed_genome == before


@pytest.mark.parametrize(
    "edit",
    [
        Edit("gate", "set", "off"),
        Edit("integer", "set", 41),
        Edit("integer", "set", 1.5),
        Edit("integer", "set", True),
        Edit("integer", "add", 1),
        Edit("number", "set", math.nan),
        Edit("subset", "add", "shell"),
        Edit("subset", "set", "p"),
        Edit("choice", "set", ["p"]),
        Edit("weights", "set", {"p": 0}),
        Edit("weights", "set", -1, key="p"),
        Edit("notes", "set", "text", key="cpu"),
        Edit("text", "set", "x" * 4001),
        Edit("texts", "remove", "absent"),
        Edit("flag", "set", 1),
    ],
)
def test_an_edit_outside_the_declaration_is_refused_by_name(edit):
    space = declare(EVERY_KIND)
    with pytest.raises(InvalidGenome, match=edit.gene):
        space.apply(space.seed_genome, [edit])


@pytest.mark.parametrize(
    ("section", "name", "change", "message"),
    [
        ("genes", "lessons", {"hihg": 3}, "genome.genes.lessons.*hihg"),
        ("genes", "lessons", {"seed": 9}, "in the seed, lessons"),
        ("descriptors", "tools", {"gene": "tool"}, "no gene 'tool'"),
        ("descriptors", "lessons", {"edges": [4, 1]}, "rising order"),
        ("objectives", "margin", {"range": [1, 0]}, "lower end first"),
    ],
)
def test_a_faulty_declaration_names_its_key(section, name, change, message):
    config = copy.deepcopy(TIMING)
    config[section][name] |= change
    with pytest.raises(UsageError, match=message):
        declare(config)
