import math

import numpy as np
import pytest

from evoharness import Task
from evoharness.analysis.scores import split_scores
from evoharness.search.router import complementary
from evoharness.search.settings import SearchSettings
from evoharness.search.summary import load
from tests.search.runs import Toy, rows, run


class TwoKinds(Toy):
    """Deep tasks want pipelining and shallow ones retiming; `cells` is large and irrelevant."""

    def __init__(self):
        super().__init__()
        cells = [3e5, 10, 9e4, 4e2, 20, 7e5, 3e2, 5e4]
        self.tasks = [Task(f"t{n}", {"depth": n / 100, "cells": cells[n]}) for n in range(8)]
        self.tasks.append(Task("unseen", {"depth": 0.065, "cells": 50}, "held_out"))

    def margin(self, genome, task):
        wanted = "pipeline_register" if task.features["depth"] > 0.035 else "retiming"
        return 0.4 * genome["fix_families"].get(wanted, 0) - 0.3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("routed")
    run(TwoKinds(), folder, 300)
    return folder


def test_unseen_tasks_go_to_the_right_specialist(folder):
    route = load(folder).route
    for depth, wanted in (
        (0.012, "retiming"),
        (0.058, "pipeline_register"),
        (9, "pipeline_register"),
    ):
        assert route(Task("new", {"depth": depth, "cells": 1e3}))["fix_families"][wanted] >= 0.9


def test_a_task_with_missing_or_odd_features_still_gets_a_member(folder):
    summary = load(folder)
    members = [summary.genome(name) for name in summary.as_json()["router"]["members"]]
    assert 2 <= len(members) <= 4
    for features in {}, {"depth": math.nan}, {"colour": 1.0, "cells": math.inf}:
        assert summary.route(Task("odd", features)) in members


def test_the_router_is_confirmed_against_the_champion_and_reported_apart(folder):
    summary = load(folder).as_json() | split_scores(folder)
    decision = [row for row in rows(folder, "decision") if row["verdict"] == "promoted"][-1]
    assert (decision["subject"], decision["champion"]) == ("router", summary["champion_id"])
    routed, champion = (
        summary["results"][k]["estimates"]["margin"] for k in ("routed", "champion")
    )
    assert routed["low"] > champion["high"]
    assert summary["held_out"]["routed"]["trials"] == 5
    assert summary["held_out"]["union"]["tasks_solved"] == 1


@pytest.mark.parametrize(("suite", "size"), [(Toy(), 4), (TwoKinds(), 1)])
def test_with_no_gain_from_routing_or_no_router_every_task_gets_the_champion(suite, size, tmp_path):
    summary = run(suite, tmp_path, settings=SearchSettings(router_size=size))
    assert all(summary.route(task) == summary.champion for task in suite.tasks)


def test_the_portfolio_drops_the_all_rounder_once_specialists_cover_it():
    utility = np.array([[0.6, 0.6], [1.0, 0.0], [0.0, 1.0], [1.0, 0.1]])
    assert complementary(utility, 1, 0.01) == [0]
    assert utility[complementary(utility, 4, 0.01)].max(axis=0).tolist() == [1.0, 1.0]
    assert len(complementary(utility, 4, 0.01)) == 2
