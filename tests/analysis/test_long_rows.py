"""Rows far longer than DuckDB reads by default."""

import duckdb

import evoharness
from evoharness import Result
from evoharness.analysis.report.page import run_page
from evoharness.analysis.views import connect
from tests.analysis.journals import genome, header, trial, write_run
from tests.cli.toy_suite import Toy

CHARS = 40_000_000
LONGEST = "SELECT max(length(detail)) FROM trials"


class Talkative(Toy):
    def run(self, genome, task, seed):
        result = super().run(genome, task, seed)
        return Result("failed", result.metrics, "x" * CHARS)


def test_a_stored_run_with_huge_texts_opens_whole(tmp_path):
    huge = "x" * CHARS
    rows = [trial("seed", "a", "tool_error", attempts=[{"notes": huge}])]
    rows += [trial("seed", "a", "tool_error", detail=huge)]
    with connect([write_run(tmp_path, header(), genome("seed"), *rows)]) as database:
        for sql in (LONGEST, "SELECT length(fields ->> 'notes') FROM attempt_fields"):
            assert database.execute(sql).fetchall() == [(CHARS,)]
    assert len(run_page(tmp_path)) < CHARS / 4


def test_a_runs_own_database_grows_with_its_rows(tmp_path):
    evoharness.evolve(Talkative(), run_dir=tmp_path, workers=1, limits={"trials": 1})
    with duckdb.connect(tmp_path / "run.duckdb", read_only=True) as database:
        assert database.execute(LONGEST).fetchall() == [(CHARS,)]
