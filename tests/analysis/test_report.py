"""What the report says, read from its HTML."""

import html
import json
import re
import shutil

import plotly.graph_objects as go
import pytest

from benchmarks.search.landscapes import Landscape, timing_space
from evoharness.analysis.folders import find_runs
from evoharness.analysis.report import words
from evoharness.analysis.report.changes import changes
from evoharness.analysis.report.page import run_page, sweep_page, write_report
from evoharness.errors import UsageError
from evoharness.runs.limits import Limits
from evoharness.search.engine import evolve
from evoharness.search.settings import SearchSettings
from tests.analysis.journals import decision, genome, header, trial, trials, write_run

END = {"kind": "end", "trial": 0, "reason": "trials", "elapsed_s": 1.0}
FAMILY = (genome("seed", lessons=0), genome("new", ["seed"], lessons=3))


def headline(page):
    return html.unescape(re.search(r"<h1>(.*?)</h1>", page, re.S)[1])


def figures(page):
    return [json.loads(f) for f in re.findall(r'"application/json">(.*?)</script>', page)]


def confirmed(task, old, new, purpose="confirm"):
    return trials("seed", task, old, purpose) + trials("new", task, new, purpose)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], "No trial has finished yet."),
        ([*FAMILY, *trials("seed", "a", "EE")], "No trial could be scored."),
        (
            [*FAMILY, *trials("seed", "a", "F"), *trials("new", "a", "PPP")],
            "No harness has been shown to beat the seed so far.",
        ),
        (
            [*FAMILY, *confirmed("a", "FP", "PF"), decision("new", "undecided"), END],
            "No harness has been shown to beat the seed.",
        ),
        (
            [*FAMILY, *confirmed("a", "F" * 9 + "P", "P" * 10), decision("new")],
            "A better harness was confirmed: the share of trials solved went from 10% to 100%.",
        ),
        (
            [
                *FAMILY,
                *confirmed("a", "F" * 10, "P" * 10),
                decision("new"),
                *confirmed("h", "PFFFF", "PFFFF", "held_out"),
            ],
            "A better harness was confirmed: the share of trials solved went from 0% to 100%. "
            "The held-out tasks do not show that gain clearly.",
        ),
        (
            [
                *FAMILY,
                *[trial("seed", "a", "passed", "confirm", margin=0.1)] * 3,
                *[trial("new", "a", "passed", "confirm", margin=0.3)] * 3,
                decision("new"),
            ],
            "A better harness was confirmed: margin went from 0.1 to 0.3.",
        ),
    ],
)
def test_the_headline_claims_what_the_trials_show(tmp_path, rows, expected):
    run = write_run(tmp_path, header({"a": "search", "h": "held_out"}), *rows)
    assert headline(run_page(run)) == expected


def test_every_chart_is_valid_plotly_and_every_section_is_there(timing_run):
    page = run_page(timing_run)
    assert re.findall(r'<section id="(\w+)"', page) == [
        "progress", "scores", "archive", "fronts", "matrix", "router", "lineage", "placement",
        "spending", "settings",
    ]  # fmt: skip
    names = {trace.name for figure in figures(page) for trace in go.Figure(figure).data}
    assert {"refused", "front", "front, deep-checked", "critical path"} <= names
    assert "t0 went from 800 to 2,000\xa0MHz (placed estimate, simulated flow, not proved)" in page


def test_a_run_that_has_gone_on_does_not_show_its_old_summary(timing_run, tmp_path):
    run = shutil.copytree(timing_run, tmp_path / "run")
    summary = json.loads((run / "summary.json").read_text())
    (run / "summary.json").write_text(json.dumps(summary | {"trials": 100}))
    page = run_page(run)
    assert "went from 800" not in page and "Placements are written when the run ends." in page


def test_only_a_deep_checked_design_is_a_record_or_on_the_front(tmp_path):
    def attempt(mhz, area_um2, improved):
        known = {"design": "d", "outcome": "valid", "family": "f", "flow": "made-up", "latency": 1}
        return known | {"fmax_mhz": mhz, "area_um2": area_um2, "slack_ns": 0, "improved": improved}

    attempts = [
        attempt(*a) for a in [(500, 9, True), (900, 1, False), (400, 5, True), (450, 12, True)]
    ]
    results = [trial("seed", "a", "passed", attempts=part) for part in (attempts[:3], attempts[3:])]
    run = write_run(tmp_path, header(), *FAMILY, *results, decision("new", trial=1))
    page = run_page(run)
    traces = {trace.get("name"): trace for figure in figures(page) for trace in figure["data"]}
    assert "d has reached 500\xa0MHz (made-up flow, not proved)." in page
    assert traces["best so far"]["y"] == [500, 500]
    assert traces["front, deep-checked"]["y"] == [400, 500]
    assert traces["promotion"]["x"][0] == 3.5


def test_a_suite_of_one_s_own_may_use_the_names_of_timing_attempts(tmp_path):
    attempts = [{"design": "d", "family": "f", "outcome": "valid", "improved": True}]
    run = write_run(tmp_path, header(), *FAMILY, trial("seed", "a", "passed", attempts=attempts))
    assert "The result of each trial" in run_page(run)


def test_a_sweep_of_the_baselines_gets_a_comparison_and_a_page_a_run(tmp_path):
    searches = ("greedy", "pass_set", "sampling")
    for name in searches:
        config = {"overrides": [f"search={name}"]}
        settings, limits = SearchSettings(name=name), Limits(trials=60)
        suite = Landscape("one_best", size=3)
        evolve(suite, timing_space(), settings, limits, tmp_path / f"{name} #1", config=config)
    (tmp_path / "report.html").write_text(run_page(tmp_path / "greedy #1"), "utf-8")
    page = write_report([tmp_path]).read_text("utf-8")
    assert headline(page).startswith("Too few seeds to tell")
    assert re.findall(r'href="(\S+)%20%231/report.html"', page) == list(searches)
    greedy, _, sampling = (
        headline((tmp_path / f"{name} #1" / "report.html").read_text("utf-8")) for name in searches
    )
    assert greedy.startswith("The greedy search kept a new harness, unconfirmed")
    assert "only resamples the seed" in sampling


@pytest.mark.parametrize(
    ("margins", "expected"),
    [((0.80, 0.82, 0.84), "x=b is clearly best"), ((0.1, 0.5, 0.9), "No setting is clearly best")],
)
def test_a_sweep_names_a_winner_only_when_the_intervals_part(tmp_path, margins, expected):
    for setting, values in (("x=a", (0.20, 0.22, 0.24)), ("x=b", margins)):
        for seed, margin in enumerate(values):
            write_run(
                tmp_path / setting / str(seed),
                header(seed=seed, overrides=[setting]),
                trial("seed", "a", "passed", margin=margin),
            )
    assert headline(sweep_page(dict.fromkeys(find_runs([tmp_path]), ""))).startswith(expected)


def test_a_report_cannot_be_written_over_the_journal(tmp_path):
    run = write_run(tmp_path, header())
    with pytest.raises(UsageError, match=r"does not end in \.html"):
        write_report([run], run / "journal.jsonl")


def test_a_comparison_does_not_replace_a_stranger_s_report(tmp_path):
    runs = [write_run(tmp_path / name, header()) for name in "ab"]
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(UsageError, match="is already there"):
        write_report(runs)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_diff_shows_words_items_and_keys():
    before = {"prompt": "be very brief", "tools": ["a"], "mix": {"x": 1.0}, "cap": None, "n": 1}
    after = {"prompt": "be bold brief", "tools": ["a", "b"], "mix": {"y": 1.0}, "cap": 0.1, "n": 1}
    assert changes(before, after) == {
        "prompt": [("kept", "be"), ("removed", " very"), ("added", " bold"), ("kept", " brief")],
        "tools": [("kept", "a"), ("added", "b")],
        "mix": [("key", "x"), ("removed", "1.0"), ("key", "y"), ("added", "1.0")],
        "cap": [("removed", "null"), ("added", "0.1")],
    }


def test_rounding_never_turns_some_into_none_or_most_into_all():
    shares = (0, 0.002, 0.5, 0.998, 1)
    assert [words.percent(share) for share in shares] == ["0%", "0.2%", "50%", "99.8%", "100%"]
    assert [words.number(n) for n in (0.1 + 0.2 - 0.3, 1545.4, 0.012345)] == [
        "0",
        "1,545",
        "0.0123",
    ]
