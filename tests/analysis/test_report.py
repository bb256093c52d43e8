"""What the report says, read from its HTML."""

import html
import json
import re
import shutil
from pathlib import Path

import plotly.graph_objects as go
import pytest

from benchmarks.search.landscapes import Landscape, timing_space
from evoharness.analysis.folders import find_runs
from evoharness.analysis.report import words
from evoharness.analysis.report.harness.changes import changes
from evoharness.analysis.report.page import run_page, sweep_page, write_report
from evoharness.errors import UsageError
from evoharness.runs.limits import Limits
from evoharness.search.engine import evolve
from evoharness.search.settings import SearchSettings
from tests.analysis.journals import decision, genome, header, trial, trials, write_run
from tests.analysis.stories import END, attempt, entry, write_routed_run, write_summary

FAMILY = (genome("seed", lessons=0), genome("new", ["seed"], lessons=3))


def headline(page):
    return html.unescape(re.search(r"<h1>(.*?)</h1>", page, re.S)[1])


def lede(page):
    return html.unescape(re.search(r'"lede">(.*?)</p>', page, re.S)[1]).replace("\xa0", " ")


def figures(page):
    return [json.loads(f) for f in re.findall(r'"application/json">(.*?)</script>', page)]


def step(*orders, **memory):
    return {"kind": "step", "seen": 0, "orders": orders, "memory": memory}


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


def test_the_objective_of_the_headline_is_explained_beside_it(tmp_path):
    results = [
        trial(name, "a", "passed", "confirm", margin=margin, attempts=[attempt(900)])
        for name, margin in (("seed", 0.1), ("new", 0.3)) * 3
    ]
    page = run_page(write_run(tmp_path, header(), *FAMILY, *results, decision("new")))
    top = page.partition("</header>")[0]
    assert "the timing margin went from 0.1 to 0.3" in top
    assert "<dfn>margin</dfn> is the slack, as a share of the target period." in top


def test_every_chart_is_valid_plotly_and_every_section_is_there(timing_run):
    page = run_page(timing_run)
    assert re.findall(r'<section id="(\w+)"', page) == [
        "progress", "designs", "scores", "archive", "fronts", "matrix", "router", "lineage",
        "harnesses", "placement", "spending", "settings",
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
    unchecked = attempt(900, 1, improved=False, proof=None)
    attempts = [attempt(500, 9), unchecked, attempt(400, 5), attempt(450, 12)]
    results = [trial("seed", "a", "passed", attempts=part) for part in (attempts[:3], attempts[3:])]
    run = write_run(tmp_path, header(), *FAMILY, *results, decision("new", trial=1))
    page = run_page(run)
    traces = {trace.get("name"): trace for figure in figures(page) for trace in figure["data"]}
    assert lede(page).startswith(
        "d has reached 500 MHz (placed estimate, builtin flow, proved). "
        "It takes 9 µm² and 2 added cycles of latency."
    )
    assert traces["best so far"]["y"] == [500, 500]
    assert traces["front, deep-checked"]["y"] == [400, 500]
    assert traces["1 promotion"]["x"][0] == 3.5


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ({"new": 900, "seed": 800}, "It was found by harness new, which is the answer."),
        ({"new": 800, "seed": 900}, "It was found by harness seed, which is not the answer."),
        (
            {"seed": 900, "new": 900},
            "seed, which is not the answer. Harness new, which is the answer, found it too.",
        ),
        ({"seed": 700, "new": 800}, "No harness is on record as making it."),
    ],
)
def test_a_design_is_credited_to_the_harness_that_found_it(tmp_path, made, expected):
    results = [trial(name, "a", "passed", attempts=[attempt(mhz)]) for name, mhz in made.items()]
    run = write_run(tmp_path, header(), *FAMILY, *results, decision("new"))
    write_summary(run, trials=2, best_designs={"d": entry(900)})
    assert lede(run_page(run)).endswith(expected)


@pytest.mark.parametrize(
    ("signed", "expected", "warning"),
    [
        (
            entry(850, flow="orfs", label="routed", hold_slack_ns=-0.02),
            "d went from 600 to 850 MHz (routed, orfs flow, proved). It takes 33% more area",
            "It has hold violations",
        ),
        (
            entry(600, flow="orfs", label="routed", latency={"in": 0}, refused=["hush"]),
            "At sign-off, nothing beat the original d, which runs at 600 MHz (routed, orfs flow",
            "The sign-off refused 1 design.",
        ),
        (
            {"refused": ["hush"]},
            "d went from 600 to 900 MHz (placed estimate, builtin flow, proved).",
            "the original among them, and so has no figure",
        ),
    ],
)
def test_a_sign_off_leads_with_its_own_figure_or_says_that_it_has_none(
    tmp_path, signed, expected, warning
):
    made = trial("seed", "a", "passed", attempts=[attempt(900)])
    run = write_run(tmp_path, header(), *FAMILY, made, END)
    write_summary(run, trials=1, best_designs={"d": entry(900)}, signoff={"d": signed})
    page = run_page(run)
    assert headline(page) == "No harness has been shown to beat the seed."
    assert lede(page).startswith(expected)
    assert warning in page and "hush" not in page


def test_a_model_s_changes_in_optimize_are_those_that_its_design_was_built_on(tmp_path):
    first = header()
    first["config"]["experiment"] = "optimize"
    rows = [first, genome("seed"), step(round={"start_mhz": 600})]
    for base, mhz, goal in ((None, 700, "base"), (None, 750, "dead end"), (0, 900, "last")):
        rows.append(step(["seed", "a", 7, "search"], assignment={"base": base}))
        rows.append(trial("seed", "a", "passed", attempts=[attempt(mhz, moves="", goal=goal)]))
    page = run_page(write_run(tmp_path, *rows))
    assert re.findall(r"</code><td>(.*?)</tr>", page) == ["base", "last"]


def test_a_model_s_changes_in_a_search_go_back_through_the_trials_that_improved_its_design(
    tmp_path,
):
    rows = [header(), *FAMILY]
    made = ((None, 700, "base"), (None, 650, "another"), (0, 690, "dead end"), (0, 900, "last"))
    for seed, (base, mhz, goal) in enumerate(made):
        harness, purpose = ("new", "search") if base is None else ("seed", "improve")
        orders = [[harness, "a", seed, purpose]]
        rows.append({"kind": "step", "seen": seed, "orders": orders, "memory": {"improves": base}})
        attempts = [attempt(mhz, moves="", goal=goal)]
        rows.append(trial(harness, "a", "passed", purpose=purpose, attempts=attempts))
    page = run_page(write_run(tmp_path, *rows))
    assert lede(page).endswith("seed, which is the seed. That built on the work of new.")
    assert re.findall(r"</code><td>(.*?)</tr>", page) == ["base", "last"]


def test_a_harness_that_went_on_from_its_own_design_is_named_once(tmp_path):
    rows = [header(), *FAMILY]
    for seed, (purpose, mhz) in enumerate((("search", 700), ("improve", 900))):
        rows.append(step(["seed", "a", seed, purpose], improves=0))
        rows.append(trial("seed", "a", "passed", purpose=purpose, attempts=[attempt(mhz)]))
    assert lede(run_page(write_run(tmp_path, *rows))).endswith("harness seed, which is the seed.")


@pytest.mark.parametrize(("start", "is_named"), [("hand", True), ("baseline", False)])
def test_a_design_that_descends_from_a_given_start_says_so(tmp_path, start, is_named):
    made = trial("seed", f"d/{start}", "passed", attempts=[attempt(900)])
    page = run_page(write_run(tmp_path, header([f"d/{start}"]), genome("seed"), made))
    assert (f"The work began at the start {start}" in lede(page)) == is_named
    assert (f"what the start {start} had changed" in page) == is_named


@pytest.mark.parametrize(("fastest_mhz", "is_said"), [(905, True), (900, False)])
def test_optimize_says_when_its_fastest_attempt_is_not_its_result(tmp_path, fastest_mhz, is_said):
    first = header()
    first["config"]["experiment"] = "optimize"
    rows = [first, genome("seed"), step(round={"start_mhz": 600})]
    for mhz in (900, fastest_mhz):
        rows.append(step(["seed", "a", 7, "search"], assignment={"base": None}))
        rows.append(trial("seed", "a", "passed", attempts=[attempt(mhz)]))
    run = write_run(tmp_path, *rows, END)
    write_summary(run, attempts=2, best_designs={"d": entry(900)})
    assert ("An attempt had a higher clock" in run_page(run)) == is_said


def test_a_best_design_that_was_given_as_a_start_is_credited_to_no_harness(tmp_path):
    made = trial("seed", "a", "passed", attempts=[attempt(700)])
    run = write_run(tmp_path, header(), genome("seed"), made, END)
    write_summary(run, trials=1, best_designs={"d": entry(900, start="step2")})
    assert lede(run_page(run)).endswith(
        "It is the start step2, which was given, and no trial beat it."
    )


def test_every_clock_on_a_chart_names_its_flow_area_latency_and_proof(tmp_path):
    charts = figures(run_page(write_routed_run(tmp_path)))
    traces = [
        t for f in charts if "MHz" in f["layout"]["yaxis"]["title"]["text"] for t in f["data"]
    ]
    clocks = [t for t in traces if t["hoverinfo"] != "skip" and t.get("yaxis") != "y2"]
    assert {"retiming", "best so far", "valid"} <= {trace["name"] for trace in clocks}
    whole = r"MHz \(placed estimate, builtin flow, proved\)<br>[\d,]+\sµm², \d added cycles"
    assert all(re.search(whole, note) for trace in clocks for note in trace["hovertext"])


def test_a_stored_search_of_release_0_2_0_has_its_design_and_its_router(tmp_path):
    tests = Path(__file__).parents[1]
    page = run_page(shutil.copytree(tests / "stored/release_0_2_0/search", tmp_path / "timing"))
    assert re.match(r"tiny has reached [\d,]+ MHz \(placed estimate, builtin flow", lede(page))
    page = run_page(shutil.copytree(tests / "search/format_1", tmp_path / "router"))
    assert headline(page).startswith("A router among")
    assert "it picks" in page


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


def test_a_diff_of_files_is_by_line_and_names_new_and_deleted_ones():
    lines = [f"line {n}" for n in range(9)]
    before = {"skills": {"a.md": "\n".join(lines), "gone.md": "old", "same.md": "x"}}
    lines[4] = "changed"
    after = {"skills": {"a.md": "\n".join(lines), "same.md": "x", "b/new.md": "one\ntwo\n"}}
    assert changes(before, after, ["skills"])["skills"] == [
        ("key", "a.md"), ("kept", "line 2"), ("kept", "line 3"), ("removed", "line 4"),
        ("added", "changed"), ("kept", "line 5"), ("kept", "line 6"),
        ("key", "gone.md (deleted)"), ("removed", "old"),
        ("key", "b/new.md (new)"), ("added", "one"), ("added", "two"),
    ]  # fmt: skip


def test_a_sweep_lists_its_runs_by_their_numbers(tmp_path):
    values = ["0.25", "0.5", "2", "10"]
    for value in values:
        write_run(tmp_path / value, header(overrides=[f"x={value}"]))
    page = sweep_page(dict.fromkeys(find_runs([tmp_path]), ""))
    assert re.findall(r"</a><td>x=([\d.]+)", page) == values


def test_rounding_never_turns_some_into_none_or_most_into_all():
    shares = (0, 0.002, 0.5, 0.998, 1)
    assert [words.percent(share) for share in shares] == ["0%", "0.2%", "50%", "99.8%", "100%"]
    assert [words.number(n) for n in (0.1 + 0.2 - 0.3, 1545.4, 0.012345)] == [
        "0",
        "1,545",
        "0.0123",
    ]


@pytest.mark.parametrize(("other_mhz", "is_drawn"), [(800, True), (2000, False)])
def test_a_target_is_drawn_only_if_all_of_a_designs_starts_share_it(tmp_path, other_mhz, is_drawn):
    attempts = [attempt(700), attempt(900, slack_ns=1000 / other_mhz - 1000 / 900)]
    results = [trial("seed", "a", "passed", attempts=[one]) for one in attempts]
    page = run_page(write_run(tmp_path, header(), *FAMILY, *results))
    notes = [note for figure in figures(page) for note in figure["layout"].get("annotations", ())]
    assert any(note["text"].startswith("target") for note in notes) == is_drawn
