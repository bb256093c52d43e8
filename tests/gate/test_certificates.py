"""The gate checks a certificate, and takes nothing in it on trust."""

import json
import random
from dataclasses import replace

import pytest

from benchmarks.gate_mutations import try_certificate
from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.gate.formal.chain import follow_certificate
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.logic.aig import FrozenAig
from evoharness.eda_flow.logic.certificate import (
    Link,
    Part,
    Relation,
    Step,
    read_certificate,
    write_certificate,
)
from evoharness.eda_flow.rewrites.rewrite import rewrite
from tests.gate.bench import block, edit, proof_of

DESIGN = block(
    """module block(input clk, rst, go, input [5:0] a, b, output reg [25:0] total);
    always @(posedge clk or posedge rst)
      if (rst) total <= 0; else if (go) total <= total + a * b;
    endmodule""",
    reset="asynchronous",
    latency=4,
)
WRONG = DESIGN.model_copy(
    update={"baseline": edit(DESIGN.baseline, "(go)", "(go && total != 26'h2b5a6c1)")}
)


@pytest.fixture(scope="module")
def made(cache):
    return rewrite(DESIGN, DESIGN.baseline, {"inputs": 0}, ["carry_save"], cache)


def obstacle(made, cache, certificate=None, source=None):
    given = made.certificate if certificate is None else certificate
    return proof_of(DESIGN, source or made.source, cache, given, made.latency).obstacle


def test_it_repeats_the_proof_from_an_empty_cache_whatever_the_comments(made, tmp_path):
    assert not obstacle(made, Cache(tmp_path), source=f"// Reviewed.\n{made.source}")
    moves = [step["move"] for step in json.loads(made.certificate)["steps"]]
    assert moves == ["read", "merge_sums", "carry_save", "gates", "all_stages", "write"]


def test_a_design_made_from_a_certified_one_has_both_proofs(cache):
    start = rewrite(DESIGN, DESIGN.baseline, {"inputs": 0}, ["half_stages"], cache)
    made = rewrite(DESIGN, start.source, start.latency, ["all_stages"], cache, start.certificate)
    assert made.latency["inputs"] > start.latency["inputs"] > 0
    assert not obstacle(made, cache)


def test_a_sound_chain_from_another_baseline_fails_at_its_first_step(cache):
    other = rewrite(WRONG, WRONG.baseline, {"inputs": 0}, ["all_stages"], cache)
    assert "fails at step 1, 'read'" in obstacle(other, cache)


def test_no_fault_in_a_step_is_accepted_that_changes_behaviour(made, cache):
    rng = random.Random(0)
    outcomes = [try_certificate(DESIGN, made, rng, cache)[1] for _ in range(8)]
    assert set(outcomes) <= {"proof", "harmless"}
    assert "proof" in outcomes


@pytest.mark.parametrize("shift", [0, -20])
def test_a_register_is_not_a_constant_that_its_initial_value_denies(shift, cache):
    baseline = """module block(input clk, input [31:0] a, output y); reg on = 1;
        always @(posedge clk) on <= on && a != 7; assign y = on && a == 7654321; endmodule"""
    forged = Link.of("forged", {"inputs": 0}, Step([Relation(("on",), (Part(0, shift=shift),))]))
    wrong = "module block(input clk, input [31:0] a, output y); assign y = 0; endmodule"
    result = proof_of(block(baseline), wrong, cache, write_certificate([forged]))
    assert "power-up" in result.obstacle or result.fault


def changed(index, **fields):
    def change(links):
        step = links[index].unpack()
        values = {name: value(step) for name, value in fields.items()}
        links[index] = Link.of(links[index].move, links[index].latency, replace(step, **values))
        return write_certificate(links)

    return change


DAMAGE = {
    "cut short": lambda links: write_certificate(links)[:-99],
    "another format": lambda links: edit(write_certificate(links), '"format": 1', '"format": 2'),
    "no steps": lambda links: write_certificate([]),
    "not compressed": lambda links: write_certificate([replace(links[0], step="AAAA"), *links[1:]]),
    "other groups": lambda links: write_certificate(
        [replace(links[0], latency={"x": 0}), *links[1:]]
    ),
    "other ports": changed(1, circuit=lambda step: FrozenAig(3, [], [], [0])),
    "a loop": changed(1, circuit=lambda s: replace(s.circuit, gates=s.circuit.gates[::-1])),
    "no such signal": changed(
        1, relations=lambda s: [s.relations[0]._replace(parts=(Part(10**9),))]
    ),
    "no relations": changed(1, relations=lambda step: None),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_one_is_named_and_the_gate_falls_back_on_guessing(damage, made, cache):
    damaged = damage(read_certificate(made.certificate))
    reference = Reference(DESIGN, made.latency, cache)
    machine = reference.machine_of(elaborate(DESIGN, screen(made.source, synthesis=True), cache))
    assert "cannot be used" in follow_certificate(reference, machine, damaged).obstacle
    assert not proof_of(DESIGN, DESIGN.baseline, cache, damaged).obstacle
