from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoharness.search.archive import hypervolume, select_elites
from tests.search.runs import SPACE, Toy, rows, run

level = st.integers(0, 4)
genomes = st.lists(st.tuples(st.integers(0, 2), level, level, level), min_size=1, max_size=30)
seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def select(table, size):
    values = np.array([row[1:] for row in table], float)
    return select_elites([row[:1] for row in table], values, values @ [25, 5, 1], size)


def dominates(a, b):
    return a[0] == b[0] and a != b and all(x >= y for x, y in zip(a, b, strict=True))


@seeded
@given(genomes, st.integers(1, 4))
def test_fronts_are_bounded_undominated_distinct_and_keep_each_cells_best(table, size):
    elites = [table[row] for row in select(table, size)]
    assert max(Counter(elite[0] for elite in elites).values()) <= size
    assert len(set(elites)) == len(elites)
    assert not any(dominates(other, elite) for elite in elites for other in table)
    assert all(max(row for row in table if row[0] == cell) in elites for cell, *_ in table)


@seeded
@given(genomes, st.randoms(use_true_random=False))
def test_the_order_of_arrival_does_not_matter(table, rng):
    shuffled = rng.sample(table, len(table))
    assert {table[row] for row in select(table, 2)} == {
        shuffled[row] for row in select(shuffled, 2)
    }


@seeded
@given(genomes)
def test_a_front_with_room_loses_no_undominated_genome(table):
    front = {row for row in table if not any(dominates(other, row) for other in table)}
    assert {table[row] for row in select(table, 30)} == front


def test_hypervolume_is_the_share_of_the_declared_box():
    def elite(**means):
        return {"estimates": {name: {"mean": mean} for name, mean in means.items()}}

    fast, sure = elite(margin=0.5, pass_rate=0.5, cpu_s=0), elite(margin=0, pass_rate=1, cpu_s=300)
    assert hypervolume(SPACE, [fast]) == pytest.approx(0.375)
    assert hypervolume(SPACE, [fast, sure, sure]) == pytest.approx(0.375 + 0.125)


def test_a_runs_elites_were_tried_keep_their_cells_and_have_honest_intervals(tmp_path):
    suite = Toy()
    run(suite, tmp_path, 200)
    recorded = rows(tmp_path, "genome")
    genomes = {row["id"]: row["genome"] for row in recorded}
    assert len(genomes) == len(recorded)
    snapshots = rows(tmp_path, "archive")
    for elite in (elite for snapshot in snapshots for elite in snapshot["elites"]):
        assert elite["trials"] > 0
        assert tuple(elite["cell"]) == SPACE.cell(genomes[elite["genome_id"]])
    last = snapshots[-1]
    assert last["trial"] == 200
    assert last["coverage"] == len({tuple(elite["cell"]) for elite in last["elites"]}) / 36
    margins = [(e["estimates"]["margin"], genomes[e["genome_id"]]) for e in last["elites"]]
    assert np.mean([m["low"] < suite.margin(g, None) < m["high"] for m, g in margins]) > 0.8
