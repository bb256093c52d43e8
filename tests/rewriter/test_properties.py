"""Random moves on random circuits, judged by the gate's simulation and by their certificates."""

import random
from contextlib import suppress

import pytest

from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.recipes import extended, untried
from evoharness.eda_flow.rewrites.rewrite import available_moves, rewrite, traits_of
from tests.rewriter.random_designs import random_design
from tests.rewriter.small import certified


def random_rewrite(design, cache, rng):
    """A few moves from random families. One that says it does not apply is passed over."""
    start = (design, design.baseline, dict.fromkeys(design.latency, 0))
    made = rewrite(*start, (), cache)
    for _ in range(rng.randint(2, 6)):
        if moves := untried(made.moves, available_moves(*start, cache)):
            family = rng.choice(sorted({move.family for move in moves}))
            move = rng.choice([move for move in moves if move.family == family])
            with suppress(NotApplicable):
                made = rewrite(*start, extended(made.moves, move, traits_of(*start, cache)), cache)
    return made


@pytest.mark.parametrize("seed", range(24))
def test_random_moves_keep_a_random_circuit_correct(seed, cache):
    design = random_design(seed)
    made = random_rewrite(design, cache, random.Random(seed))
    verdict = check_source(design, made.source, cache)
    assert made.moves
    assert verdict.accepted, (made.moves, verdict.reason)
    assert design.allows(made.latency)
    assert certified(design, made, cache)
