"""Which harness each attempt of `optimize` gets. The rewriter is made quick by taking no cells."""

import json
from dataclasses import replace

import pytest

import evoharness
from evoharness.agents.designers.effort import Effort
from evoharness.assembly import optimize as assembly
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.runs.history import read_history
from evoharness.settings.config import OptimizeConfig, settle
from evoharness.settings.keywords import compose
from evoharness.suites.setup import OptimizeSetup
from tests.tiny import write_tiny


def setup_of(tmp_path, **settings):
    values, overrides = compose(settings, "optimize")
    config = settle(OptimizeConfig, values | {"design": "fir", "run": None}, overrides)
    return OptimizeSetup(config, tmp_path)


def test_every_shipped_harness_is_a_genome_of_the_rewriter_that_takes_steps_on_cells(tmp_path):
    setup = setup_of(tmp_path, limits={"minutes": 1})
    policy, space = assembly._policy(setup), assembly._space(setup)
    assert len(policy.genomes) > 1
    assert all(Effort.of(space.completed(genes)).tries for genes in policy.genomes.values())


@pytest.mark.parametrize(
    "settings",
    [
        {"seed_genome": {"tries": 20}},
        {"genome": "timing"},
        {"agent": {"name": "command", "command": ["true"], "sandbox": False}},
    ],
)
def test_the_users_genes_or_another_agent_replace_it(tmp_path, settings):
    assert assembly._policy(setup_of(tmp_path, **settings)) is None


def test_so_does_one_gene_on_the_command_line(tmp_path):
    setup = setup_of(tmp_path)
    config = setup.config.model_copy(update={"overrides": ["genome.genes.tries.seed=0"]})
    assert assembly._policy(replace(setup, config=config)) is None


def test_each_new_best_design_is_routed_and_each_family_gets_a_turn(tmp_path, cache, monkeypatch):
    members = {"fresh": "pipeline_register", "staged": "logic_restructure"}
    genomes = {name: {"fix_families": {f: 1.0}, "tries": 0} for name, f in members.items()}
    rule = {
        "members": list(members),
        "knots": {"latency_left": [[1, 2], [0, 9]]},
        "rates": [1.0],
        "places": [[0.0], [9.0]],
        "levels": [0.0, 0.0],
        "weights": [[0.0, 1.0], [1.0, 0.0]],
    }
    (shipped := tmp_path / "policy.json").write_text(json.dumps({"genomes": genomes, "rule": rule}))
    monkeypatch.setattr(assembly, "_SHIPPED", shipped)
    design, settings = write_tiny(tmp_path / "tiny"), {"workers": 1, "limits": {"trials": 1}}
    run = evoharness.optimize(design, tmp_path / "out", cache_dir=cache.folder, **settings)
    history, attempts = read_history(run.folder), run.attempts.sort("trial_id").to_dicts()
    first, second = (history.genomes[one["genome_id"]]["genome"] for one in attempts[:2])
    assert [*first["fix_families"], *second["fix_families"]] == list(members.values())
    turns = []
    for attempt in attempts:
        if attempt["family"] in FAMILIES and len(turns) < len(FAMILIES):
            assert attempt["family"] not in turns
            turns = [] if attempt["improved"] else [*turns, attempt["family"]]
    assert any(attempt["outcome"] == "valid" and not attempt["improved"] for attempt in attempts)
