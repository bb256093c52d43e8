"""The views as users reach them: live, moved, copied, damaged, and from the stock client."""

import csv
import io
import json
import re
import shutil
from pathlib import Path

import duckdb
import polars as pl
import pytest

from evoharness.analysis.formats import as_csv, as_json, as_table
from evoharness.analysis.query import export_parquet, query
from evoharness.analysis.views import connect, shipped_queries, write_database
from evoharness.errors import UsageError
from evoharness.runs.rows import SCORED
from tests.analysis.journals import header, trial, trials, write_run

COUNT = "SELECT count(*) FROM trials"
ONE_MORE = json.dumps({"run_id": "r", "id": 2, **trial("seed", "a", "passed")}) + "\n"


@pytest.fixture
def run(tmp_path):
    folder = write_run(tmp_path / "run", header(), *trials("seed", "a", "PF"))
    write_database(folder)
    return folder


def append(folder, text):
    with (folder / "journal.jsonl").open("a") as journal:
        journal.write(text)


def stock(folder):
    return duckdb.connect(folder / "run.duckdb", read_only=True)


def test_an_open_stock_client_sees_new_rows_but_no_torn_one(run):
    with stock(run) as client:
        append(run, ONE_MORE[:40])
        assert client.execute(COUNT).fetchall() == query([run], COUNT).rows() == [(2,)]
        append(run, ONE_MORE[40:])
        write_database(run)
        assert client.execute(COUNT).fetchall() == [(3,)]
    assert sorted(path.name for path in run.iterdir()) == ["journal.jsonl", "run.duckdb"]


def test_a_copy_shows_its_own_trials_and_a_moved_run_still_opens(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    append(copy, ONE_MORE)
    with stock(copy) as client:
        assert client.execute(COUNT).fetchall() == [(3,)]
    with stock(run.rename(tmp_path / "moved")) as client:
        assert client.execute(COUNT).fetchall() == [(2,)]


def test_an_attached_copy_fails_rather_than_show_the_original(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    with duckdb.connect() as client:
        client.execute(f"ATTACH '{run}/run.duckdb' AS original (READ_ONLY)")
        assert client.execute("SELECT trials FROM original.scores LIMIT 1").fetchall() == [(2,)]
        client.execute(f"ATTACH '{copy}/run.duckdb' AS copied (READ_ONLY)")
        with pytest.raises(duckdb.Error, match="moved or copied"):
            client.execute("FROM copied.trials").fetchall()


def test_a_run_attached_to_another_does_not_show_the_other(run, tmp_path):
    other = write_database(write_run(tmp_path / "other", header()))
    with stock(run) as client:
        client.execute(f"ATTACH '{other}' AS other (READ_ONLY)")
        with pytest.raises(duckdb.Error, match="attached to another run"):
            client.execute("SELECT count(*) FROM other.trials").fetchall()


@pytest.mark.parametrize("name", ["it's é; -- $paths", "r[u]?*", "seed=3"])
def test_an_odd_folder_name_is_just_a_name(run, name):
    odd = write_run(run.with_name(name), header(), *trials("seed", "a", "P"))
    write_database(odd)
    seeds = "SELECT seed FROM trials"
    with stock(odd) as client:
        assert client.execute(seeds).fetchall() == query([odd], seeds).rows() == [(7,)]


def test_a_sweep_is_every_run_below_it_each_once(run, tmp_path):
    write_run(tmp_path / "deep" / "er", header(), *trials("seed", "a", "P"))
    write_run(tmp_path / "just starting")
    assert query([tmp_path, run], "SELECT trials FROM runs ORDER BY 1").rows() == [(1,), (2,)]


def test_a_run_and_its_copy_are_not_counted_as_two(run, tmp_path):
    shutil.copytree(run, tmp_path / "copy")
    with pytest.raises(UsageError, match=r"copy and .*run are copies of one run"):
        query([tmp_path], COUNT)


def test_damage_in_the_middle_is_an_error_and_not_a_missing_row(run):
    append(run, "{broken\n" + ONE_MORE)
    with pytest.raises(UsageError, match="damaged at line 4"):
        query([run], COUNT)


def test_another_format_is_refused(tmp_path):
    with pytest.raises(UsageError, match="has format 2"):
        query([write_run(tmp_path, header(format=2))], COUNT)


@pytest.mark.parametrize(
    ("path", "sql", "message"),
    [
        ("missing", COUNT, "is not a folder"),
        ("run/empty", COUNT, "there is no run in"),
        ("run", "SELEC 1", "syntax error"),
        ("run", "linage", "ready queries are .*lineage"),
        ("run", "SELECT task_id::INT FROM trials", "Could not convert"),
        ("run", " ", "no SQL"),
    ],
)
def test_mistakes_get_a_message(run, path, sql, message):
    (run / "empty").mkdir()
    with pytest.raises(UsageError, match=message):
        query([run.parent / path], sql)


def test_the_views_score_the_outcomes_that_the_engine_scores(tmp_path):
    outcomes = [*SCORED, "inactive", "provider_error", "tool_error"]
    run = write_run(tmp_path, header(), *(trial("seed", "a", outcome) for outcome in outcomes))
    assert set(query([run], "FROM trials WHERE scored")["outcome"]) == SCORED


def test_a_suite_may_give_attempts_fields_and_types_of_its_own(tmp_path):
    attempts = [{"outcome": "ok"}, {"outcome": "odd", "cells": "many", "reads": 3}]
    run = write_run(tmp_path, header(), trial("seed", "a", "passed", attempts=attempts))
    sql = """SELECT outcome, cells, fields ->> 'reads' FROM attempts
        JOIN attempt_fields USING (run_id, trial_id, index) ORDER BY index"""
    assert query([run], sql).rows() == [("ok", None, None), ("odd", None, "3")]


def test_parquet_holds_what_the_views_hold(run, tmp_path):
    files = {file.stem: file for file in export_parquet([run], tmp_path / "it's out")}
    assert {"trials", "attempts", "genomes", "elites", "decisions", "coverage"} <= files.keys()
    assert all("run_id" in pl.read_parquet_schema(file) for file in files.values())
    assert pl.read_parquet(files["trials"])["outcome"].to_list() == ["passed", "failed"]


def test_csv_defuses_formulas_and_leaves_numbers_alone(run):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =A1", "-0.5", 'a,"b"\nc']
    frame = pl.DataFrame({"=text": texts, "slack": -0.25, "list": [["=x"]] * len(texts)})
    head, *body = csv.reader(io.StringIO(as_csv(frame)))
    assert head == ["'=text", "slack", "list"]
    assert [row[0] for row in body] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert {tuple(row[1:]) for row in body} == {("-0.25", '["=x"]')}


def test_every_type_prints_in_every_format(run):
    frame = query(
        [run],
        """SELECT metrics, sum(id) AS total, 1.5 AS exact, 'nan'::DOUBLE AS nan, NULL AS nothing,
            DATE '2026-01-02' AS day, INTERVAL 90 SECONDS AS span, 'x'::BLOB AS bytes,
            '{"a": [1]}'::JSON AS json, 'a' || chr(27) || '[2J' AS "^text$"
        FROM trials GROUP BY ALL""",
    )
    [row] = json.loads(as_json(frame))
    assert (row["metrics"], row["total"], row["exact"]) == ({"margin": 0.0}, 1, 1.5)
    assert (row["nan"], row["day"]) == (None, "2026-01-02")
    [row] = csv.DictReader(io.StringIO(as_csv(frame)))
    assert (json.loads(row["metrics"]), row["total"], row["nothing"]) == ({"margin": 0}, "1", "")
    assert "a [2J" in as_table(frame)


def test_a_table_too_wide_for_the_terminal_is_listed(monkeypatch):
    frame = pl.DataFrame({"id": [1, 2], "reason": ["x" * 50, None]})
    monkeypatch.setenv("COLUMNS", "80")
    assert as_table(frame).count("│") == 6
    monkeypatch.setenv("COLUMNS", "40")
    assert as_table(frame) == f"    id  1\nreason  {'x' * 50}\n\n    id  2\nreason  null\n"


def test_the_manual_names_every_column(run):
    manual = (Path(__file__).parents[2] / "docs" / "queries.md").read_text("utf-8")
    sections = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", manual, re.M | re.S))
    with connect([run]) as database:
        views = database.execute("SELECT view_name FROM duckdb_views() WHERE NOT internal")
        columns = {name: database.view(name).columns for (name,) in views.fetchall()}
    assert sections.keys() == columns.keys() > shipped_queries().keys()
    del columns["journal"]
    sections["policy_trials"] += sections["trials"]
    assert not [
        f"{view}.{column}"
        for view, names in columns.items()
        for column in names
        if column != "run_id" and f"`{column}`" not in sections[view]
    ]
