"""The strategies' typed state, and the `memory` of step rows in which it is stored."""

import pytest

from evoharness.runs.history import History, Order
from evoharness.runs.limits import Allowance
from evoharness.search.guess import GuessState
from evoharness.search.prior import PriorState
from evoharness.search.router import Rule
from evoharness.search.step import CommonState, Step
from evoharness.search.strategies.archive_search import ArchiveState
from evoharness.search.strategies.baselines import HillClimbState
from tests.search.runs import SPACE

MODELS = GuessState, PriorState, CommonState, ArchiveState, HillClimbState
RULE = {
    "members": ["a", "b"],
    "knots": {"depth": [[0.0, 1.0], [-1.0, 1.0]]},
    "rates": [1.0],
    "places": [[-1.0], [1.0]],
    "levels": [0.0, 0.0],
    "weights": [[1.0, 0.0], [0.0, 1.0]],
}
CHALLENGE = {"challenger": "router-1", "rule": RULE, "objective": "margin", "stake": 0.8}
CHALLENGE |= {"least_pairs": 6, "most_pairs": 20, "epoch": 40, "looked": 6, "rechecks": {"t0": 5}}
FORMAT_1 = {
    "reviewed": 12,
    "asked": 2,
    "ending": {"trials": 60, "minutes": None},
    "searched": 30,
    "kernels": {"margin": {"seen": 11, "causes": [0.5, -0.25], "chance": 0.75}},
    "challenges": [CHALLENGE],
    "need": 25,
    "propose_at": 36,
    "proposed": ["a"],
    "trusted": 60,
    "unjudged": [[["a", "t0", 7, "search"]]],
    "record": {"t0": {"margin": 0.5}},
}


@pytest.fixture
def step():
    history = History()
    history.apply({"kind": "step", "seen": 0, "orders": [], "memory": FORMAT_1}, 0)
    return Step(history, SPACE, 0, 0, Allowance(10, 0.0, "trials"), 2)


def test_stored_memory_is_read_as_typed_values_and_reading_writes_nothing(step):
    state = step.state(ArchiveState)
    assert isinstance(state.challenges[0].rule, Rule)
    assert state.challenges[0].rule.choose({"depth": 1.0}) == "b"
    assert state.fits["margin"].latents == [0.5, -0.25]
    [[order]] = step.state(HillClimbState).unjudged
    assert isinstance(order, Order)
    assert (order.task_id, step.common.last_snapshot) == ("t0", 12)
    assert step.finish() == []


def test_every_field_has_a_key_of_its_own_and_is_written_as_in_format_1(step):
    for model in MODELS:
        state = step.state(model)
        for name in model.model_fields:
            setattr(state, name, getattr(state, name))
    kept = {key: value for key, value in FORMAT_1.items() if key != "trusted"}
    added = dict.fromkeys(("guess", "guessed_at", "prior", "stalled"))
    assert step.finish()[-1]["memory"] == kept | added
    assert sum(len(model.model_fields) for model in MODELS) == len(kept | added)


def test_only_the_fields_that_a_step_assigns_are_written(step):
    step.state(ArchiveState).trials_needed = 0
    step.common.proposals_asked += 1
    assert step.finish()[-1]["memory"] == {"need": 0, "asked": 3}
