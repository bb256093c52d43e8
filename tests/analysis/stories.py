"""Timing runs written by hand, with all that a report has to find its way through."""

import json

from evoharness.runs.suite import text_id
from evoharness.search.router import assign
from tests.analysis.journals import decision, genome, header, trial, write_run
from tests.analysis.routers import rule_for, tasks_with

END = {"kind": "end", "trial": 0, "reason": "trials", "elapsed_s": 1.0}
BEST = "module d; endmodule\n"
SKILL = "# Timing\n\nRead the slow path.\n  Then <b>cut</b> it.\nCheck the draft.\n"
DESCENT = ["seed", "first", "second", "third"]
TASKS = [f"t{n}" for n in range(12)]


def attempt(mhz, area_um2=1330, **fields):
    return {
        "design": "d",
        "outcome": "valid",
        "family": "retiming",
        "moves": "all_stages, retime, at:total",
        "reason": f"600 to {mhz} MHz, 1,000 to {area_um2} um2, placed estimate",
        "flow": "builtin",
        "fmax_mhz": mhz,
        "slack_ns": 1000 / 800 - 1000 / mhz,
        "area_um2": area_um2,
        "latency": 2,
        "improved": True,
        "proof": "proved",
        "source": text_id(str(mhz)),
        **fields,
    }


def entry(mhz, **fields):
    """A design's figures in `summary.json`."""
    return {
        "fmax_mhz": mhz,
        "baseline_fmax_mhz": 600,
        "area_um2": 1330,
        "baseline_area_um2": 1000,
        "latency": {"in": 7},
        "flow": "builtin",
        "label": "placed estimate",
        "proof": "proved",
        **fields,
    }


def write_summary(run, **fields):
    (run / "summary.json").write_text(json.dumps(fields))


def write_routed_run(folder):
    """Three champions and three routers are promoted in turn, and `stray` finds the best design.

    The last router gives tasks of a depth up to 5 to `third`, and the others to `deep`.
    """
    tasks = tasks_with(depth=range(12), cells=[n * 7 % 12 for n in range(12)])
    objectives = [{"name": name, "maximize": True} for name in ("margin", "solved", "pass_rate")]
    descriptors = [
        {"name": "main_family", "labels": ["micro_optimization", "retiming"]},
        {"name": "tools", "labels": ["no tools", "tools"]},
        {"name": "lessons", "labels": ["0", "1 to 3", "4 to 8"]},
    ]
    first = header(objectives=objectives, descriptors=descriptors) | {"tasks": tasks}
    first["config"]["genome"] = {"genes": {"skills": {"kind": "files"}}}
    rows = [first, *_family()]
    rows += (_trial(name, task, 0.1, "search") for name in ("first", "second") for task in TASKS)
    best = attempt(1200, latency=7, source=text_id(BEST), changed_lines=40)
    rows.append(_trial("stray", "t3", 0.3, "search") | {"attempts": [best]})
    for n, task in enumerate(TASKS * 2):
        rows.append(_trial("seed", task, -0.2 + n / 500, "confirm"))
        rows.append(_trial("third" if n % 12 < 6 else "deep", task, 0.2 + n / 400, "confirm"))
    for name, when in zip(DESCENT[1:], (12, 24, 73), strict=True):
        rows += [decision(name, trial=when), decision("router", trial=when, subject="router")]
    rule = rule_for(tasks, ["third"] * 6 + ["deep"] * 6)
    routing = {"members": rule.members, "choices": assign(rule, tasks), "rule": vars(rule)}
    elites = [_elite("third", [1, 1, 2], 0.25), _elite("elite", [0, 0, 1], -0.125)]
    rows += [{"kind": "router", **routing}, {"kind": "archive", "trial": 73, "elites": elites}]
    write_run(folder, *rows, END)
    write_summary(folder, trials=73, best_designs={"d": entry(1200)})
    (folder / "designs/d").mkdir(parents=True)
    (folder / "designs/d/best.v").write_text(BEST)
    return folder


def _family():
    def born(name, parents, trial, lessons, skill=SKILL):
        genes = {"prompt": "Be quick.", "lessons": lessons, "skills": {"timing/SKILL.md": skill}}
        return genome(name, parents, trial=trial, **genes)

    return [
        born("seed", [], 0, 0),
        born("first", ["seed"], 1, 1),
        born("uncle", ["seed"], 2, 5),
        *(born(f"g{n}", ["seed"], n, 8) for n in range(3, 9)),
        born("second", ["first", "uncle"], 13, 2),
        born("elite", ["seed"], 20, 3),
        born("stray", ["g4"], 22, 7),
        born("third", ["second"], 24, 2, SKILL.replace("the slow path", "three slow paths")),
        born("deep", ["first"], 24, 6),
    ]


def _trial(name, task, margin, purpose):
    mhz = round(800 / (1 - margin))
    metrics = {"margin": margin, "pass_rate": 0.5 + margin}
    outcome, made = "passed" if margin > 0 else "failed", [attempt(mhz, mhz + 300)]
    return trial(name, task, outcome, purpose, metrics=metrics, attempts=made)


def _elite(name, cell, margin):
    means = {"margin": margin, "solved": 0.5, "pass_rate": 0.5}
    estimates = {key: {"mean": x, "low": x - 0.1, "high": x + 0.1} for key, x in means.items()}
    return {"genome_id": name, "cell": cell, "trials": 1, "estimates": estimates}
