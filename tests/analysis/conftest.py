import json
import shutil
from random import Random
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.scale import SimulatedTiming
from benchmarks.search.landscapes import timing_space
from evoharness.analysis.scores import split_scores
from evoharness.runs.limits import Limits
from evoharness.search.engine import evolve
from evoharness.search.settings import SearchSettings

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def timing_run(tmp_path_factory):
    """A run of the real engine on simulated attempts, with the files that a finished one has."""
    folder = tmp_path_factory.mktemp("timing run")
    suite = SimulatedTiming(designs=3, held_out=1)
    summary = evolve(suite, timing_space(), SearchSettings(), Limits(trials=400), folder)
    (folder / "designs" / "t0").mkdir(parents=True)
    rng = Random(0)
    for name, period_ns in (("before", 1.25), ("after", 0.5)):
        cells = [(rng.uniform(0, 50), rng.uniform(0, 50), index < 20) for index in range(200)]
        steps = [
            {"name": f"{name}[{n}]", "cell": "INV_X1", "arrival_ns": n / 10, "fanout": 1}
            | {"x_um": x, "y_um": y}
            for n, (x, y, _) in enumerate(cells[:4])
        ]
        timing = {"label": "placed estimate", "period_ns": period_ns, "area_um2": 9e3, "cells": 200}
        path = {"start": "a", "end": "b", "period_ns": period_ns, "steps": steps}
        (folder / "designs" / "t0" / f"{name}.json").write_text(
            json.dumps(timing | {"flow": "builtin", "paths": [path], "placement": cells})
        )
    best = {"fmax_mhz": 2000, "baseline_fmax_mhz": 800, "area_um2": 9e3, "latency": {"main": 2}}
    best |= {"flow": "simulated", "label": "placed estimate", "proof": "simulated"}
    (folder / "summary.json").write_text(
        json.dumps(summary.as_json() | split_scores(folder) | {"best_designs": {"t0": best}})
    )
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser):
    """A tab that can reach only files and 127.0.0.1, and fails the test on any error or try."""
    faults = []

    def guard(route):
        address = urlsplit(route.request.url)
        if address.scheme == "file" or address.hostname == "127.0.0.1":
            route.continue_()
        else:
            faults.append(f"asked for {route.request.url}")
            route.abort()

    tab = browser.new_page(viewport={"width": 1240, "height": 900})
    tab.set_default_timeout(120_000)
    tab.route("**/*", guard)
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield tab
    tab.close()
    assert not faults
