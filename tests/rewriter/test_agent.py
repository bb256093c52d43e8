"""Each live gene changes what the rewriter does."""

import json
from dataclasses import replace

import pytest

from evoharness.agents.designers.designer import Brief, Lesson
from evoharness.agents.designers.effort import Effort
from evoharness.agents.designers.rewriter import Rewriter
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.cells.steps import CellStep
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.recipes import FAMILIES, MOVES
from evoharness.eda_flow.tools.meter import metered
from tests.gate.bench import block

BLIND = {"reports": ["summary_slack"], "tools": []}
SIGHTED = {**BLIND, "reports": ["critical_path"]}


def brief_for(name, family, cache):
    design = load_design(name) if isinstance(name, str) else name
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    start = judge.tier1(design.baseline)
    return Brief(judge, design.target_mhz, start, start, (), family, (), seed=0)


def lesson_of(submission):
    return Lesson("", submission.goal, submission.moves, "hurt", "")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_move_is_of_the_family_drawn(family, cache):
    name = "arbiter" if family == "fanout_reduction" else "crc32"
    submission = Rewriter().submit(BLIND, brief_for(name, family, cache))
    assert submission.outcome == "submitted"
    assert [move.family for move in MOVES if move.description == submission.goal] == [family]


def test_only_with_the_critical_path_does_it_aim(cache):
    brief = brief_for("dot_product", "loop_restructure", cache)
    blind, sighted = (Rewriter().submit(genome, brief) for genome in (BLIND, SIGHTED))
    assert "hoist_enables" in blind.moves
    assert not blind.diagnosis
    assert "carry_save" in sighted.moves
    assert brief.best.timing.paths[0].end in sighted.diagnosis
    assert "arithmetic" in json.loads(sighted.activation)["critical_path"]


def test_without_lessons_it_repeats_itself_and_with_them_it_runs_out(cache):
    brief = brief_for("popcount", "pipeline_register", cache)
    assert Rewriter().submit(BLIND, brief) == Rewriter().submit(BLIND, replace(brief, seed=1))
    recipes = []
    while (submission := Rewriter().submit(BLIND, brief)).outcome == "submitted":
        assert submission.moves not in recipes
        recipes.append(submission.moves)
        brief = replace(brief, lessons=(*brief.lessons, lesson_of(submission)))
    assert len(recipes) == 3
    assert submission.outcome == "exhausted"
    assert "all_stages: tried before" in submission.diagnosis


def test_it_builds_on_the_best_recipe_and_offers_no_move_that_changes_nothing(cache):
    brief = replace(brief_for("popcount", "retiming", cache), moves=("half_stages",))
    assert Rewriter().submit(BLIND, brief).moves[-2:] == ("half_stages", "retime_halfway")
    idle = Rewriter().submit(BLIND, replace(brief, family="fanout_reduction"))
    assert idle.outcome == "exhausted"
    assert "copy_registers: changes nothing" in idle.diagnosis


def test_tuning_moves_stack_and_the_long_shots_come_last(cache):
    brief = replace(brief_for("counter", "micro_optimization", cache), moves=("retime",))
    assert Rewriter().submit(BLIND, brief).moves == ("clean_up", "retime")
    brief = replace(brief, moves=("clean_up",))
    assert Rewriter().submit(BLIND, brief).moves == ("clean_up", "brent_kung_adders")


def test_with_tries_it_maps_cells_and_stacks_steps_on_the_best_design(cache):
    brief, genome = brief_for("arbiter", "logic_restructure", cache), {**BLIND, "tries": 6}
    first = Rewriter().submit(genome, brief)
    judged = brief.judge.tier1(first.source, first.certificate)
    assert "(* keep_hierarchy *)" in first.source
    assert "(* keep_hierarchy *)" not in Rewriter().submit(BLIND, brief).source
    assert judged.timing.period_ns < 0.8 * brief.start.timing.period_ns
    later = replace(brief, best=judged, moves=first.moves, lessons=(lesson_of(first),))
    plans = [Plan.of(Rewriter().submit(genome, replace(later, family=f)).moves) for f in FAMILIES]
    before = Plan.of(first.moves).steps
    assert any(plan.steps[: len(before)] == before != plan.steps for plan in plans)


def test_it_stays_under_an_area_cap_that_its_fastest_cells_are_over(cache):
    brief, genome = brief_for("crc32", "logic_restructure", cache), {**BLIND, "tries": 6}

    def timing(brief):
        submission = Rewriter().submit(genome, brief)
        return brief.judge.check(submission.source, submission.certificate).timing

    cap_um2 = 0.95 * timing(brief).area_um2
    capped = timing(replace(brief, max_area_um2=cap_um2))
    assert capped.area_um2 <= cap_um2
    assert capped.period_ns < 0.9 * brief.start.timing.period_ns


def test_with_no_cpu_left_it_starts_nothing_and_does_not_close_the_family(cache):
    brief = replace(brief_for("arbiter", "logic_restructure", cache), cpu_left_s=0.0)
    assert Rewriter().submit({**BLIND, "tries": 6}, brief).outcome == "timeout"


def test_a_long_design_whose_slow_logic_no_region_can_hold_is_mapped_as_a_whole(cache):
    source = """module block (input clk, input [11:0] a, b, output [11:0] y);
  reg [11:0] stage [0:2];
  always @(posedge clk) stage[0] <= a;
  for (genvar i = 0; i < 2; i = i + 1) begin : g
    always @(posedge clk) stage[i + 1] <= stage[i] + (stage[i] >> 2) + b;
  end
  assign y = stage[2];
"""
    design = block(source + "".join(f"  wire unused{n};\n" for n in range(70)) + "endmodule\n")
    brief = brief_for(design, "logic_restructure", cache)
    submission = Rewriter().submit({**BLIND, "tries": 2}, brief)
    assert not Plan.of(submission.moves).ends
    judged = brief.judge.tier1(submission.source, submission.certificate)
    assert judged.timing.period_ns < 0.9 * brief.start.timing.period_ns


def test_an_edit_alone_waits_until_the_first_mapping_is_made_or_has_failed(cache):
    source = """module block (input clk, rst, input [15:0] start, output reg [15:0] count);
  always @(posedge clk)
    if (rst) count <= 0;
    else if (count == 0) count <= start;
    else count <= count - 1;
"""
    padding = "".join(f"  wire unused{n};\n" for n in range(70))
    design = block(f"{source}{padding}endmodule\n", reset={"name": "rst"})
    agent, genome = Rewriter(small_patches=True), {**BLIND, "tries": 1}
    brief = brief_for(design, "loop_restructure", cache)
    assert agent.submit(genome, brief).outcome == "exhausted"
    brief = replace(brief, family="logic_restructure")
    while Plan.of((submission := agent.submit(genome, brief)).moves).steps:
        brief = replace(brief, lessons=[*brief.lessons, lesson_of(submission)])
    assert brief.lessons
    assert submission.moves == ("precompute_flag:count",)


def test_each_gene_of_effort_reaches_the_step():
    genes = {"tries": 12, "give_up_share": 0.25, "slow_share": 0.2, "area_weight": 0.8}
    effort = Effort.of(genes)
    assert effort.step("remap", 100, 5) == CellStep("remap", 12, 3, 20, 80, 5)
    assert effort.step("remap", 3000, 5).tries == 6


def test_a_change_of_structure_drops_the_tuning_of_the_old_one(cache):
    brief = brief_for("popcount", "pipeline_register", cache)
    tuned = replace(brief, moves=("brent_kung_adders", "merge_sums", "balance_trees", "retime"))
    assert Rewriter().submit(BLIND, tuned).source == Rewriter().submit(BLIND, brief).source


def test_tier1_check_passes_over_a_slower_draft_and_pays_for_it(cache):
    brief = brief_for("popcount", "pipeline_register", cache)
    with metered() as unchecked:
        first = Rewriter().submit(BLIND, brief)
    brief = replace(brief, best=brief.judge.tier1(first.source, first.certificate))
    with metered() as checked:
        second = Rewriter().submit({**BLIND, "tools": ["tier1_check"]}, brief)
    assert (first.moves[-1], second.moves[-1]) == ("half_stages", "all_stages")
    assert "half_stages: tier 1 gives" in second.transcript
    assert checked.results.keys() > unchecked.results.keys()


def test_inert_genes_change_nothing(cache):
    brief = brief_for("popcount", "logic_restructure", cache)
    other = {**BLIND, "prompt": "Be bold.", "guardrails": [], "reports": ["tier1_stats"]}
    assert Rewriter().submit(other, brief) == Rewriter().submit(BLIND, brief)
    assert {"prompt", "guardrails", "reports.tier1_stats"} <= Rewriter().inert_genes
