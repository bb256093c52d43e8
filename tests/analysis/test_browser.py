"""The report in headless Chromium, from a file and from the server."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest

from evoharness.analysis.query import query
from evoharness.analysis.report.page import write_report
from evoharness.analysis.report.server import ReportServer
from evoharness.analysis.report.words import number
from evoharness.errors import UsageError
from tests.analysis.journals import decision, genome, header, trial, trials, write_run

MARKUP = '</script><b id="in">{{7*7}}</b><a href="#in">%{x}</a>&lt;'


@contextmanager
def serving(folder):
    with ReportServer([folder]) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


def click_on(page, target):
    """Plotly lays a sheet over its marks, so the click goes to a place and not to an element."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_the_page_draws_offline_and_a_cell_opens_its_elites(page, timing_run, tmp_path):
    page.goto(write_report([timing_run], tmp_path / "alone.html").as_uri())
    page.wait_for_selector("#placement [data-drawn]")
    assert page.locator(".chart:visible").count() == page.locator("[data-drawn]").count() > 10

    cell, elites, best = query(
        [timing_run],
        """SELECT cell, list(genome_id), max(estimates['margin'].mean) AS best
        FROM elites GROUP BY cell ORDER BY best LIMIT 1""",
    ).row(0)
    click_on(
        page, page.locator("#archive .heatmap-label").get_by_text(number(best), exact=True).first
    )
    panel = page.locator("#" + "-".join(map(str, ["cell", *cell])))
    panel.wait_for()
    assert sorted(panel.locator("a").all_inner_texts()) == sorted(name[:6] for name in elites)

    panel.get_by_text(elites[0][:6]).click()
    page.wait_for_selector(f"#genome-{elites[0]}[open]")
    page.locator("#attempts").get_by_role("tab", name="t1").click()
    page.wait_for_selector("#attempts-2 [data-drawn]")


def test_markup_from_a_model_or_a_user_stays_text(page, tmp_path):
    attempt = {"design": MARKUP, "family": MARKUP, "outcome": "refused", "stage": MARKUP}
    valid = {"outcome": "valid", "flow": MARKUP, "moves": MARKUP, "fmax_mhz": 1, "area_um2": 1}
    figures = {name: {"mean": 1, "low": 0, "high": 2} for name in (MARKUP, "solved")}
    elite = {"genome_id": "new", "cell": [0, 0], "trials": 1, "estimates": figures}
    run = write_run(
        tmp_path / "<i id=in>",
        header(
            [MARKUP],
            overrides=[MARKUP],
            objectives=[{"name": name, "maximize": True} for name in figures],
            descriptors=[{"name": MARKUP, "labels": [MARKUP]}] * 2,
        ),
        genome("seed", prompt=""),
        genome("new", ["seed"], rationale=MARKUP, prompt=MARKUP),
        trial("new", MARKUP, "failed", metrics={MARKUP: 1}, attempts=[attempt, attempt | valid]),
        decision("new") | {"reason": MARKUP},
        {"kind": "archive", "trial": 1, "elites": [elite]},
    )
    page.goto(write_report([run]).as_uri())
    page.wait_for_selector("#lineage [data-drawn]")
    assert page.locator("#genome-new dd.text").all_inner_texts() == [MARKUP, MARKUP]
    assert MARKUP in page.locator("#progress .legendtext").all_text_contents()
    page.evaluate(
        """() => {
            const chart = document.querySelector("#progress .chart");
            const curveNumber = chart.data.findIndex((trace) => trace.name == "refused");
            Plotly.Fx.hover(chart, [{ curveNumber, pointNumber: 0 }], "xy2");
        }"""
    )
    assert page.locator("#progress .hovertext").text_content() == f"refused at {MARKUP}"
    assert page.locator("#in, svg a, svg tspan[style*=bold]").count() == 0


def test_a_served_page_follows_the_run(page, tmp_path):
    run = write_run(tmp_path, header(), genome("seed", lessons=0))
    with serving(run) as server:
        page.goto(server.url)
        assert page.inner_text("h1") == "No trial has finished yet."
        page.get_by_text("Configuration").click()
        run_id = query([run], "runs")["run_id"].item()
        with (run / "journal.jsonl").open("a") as journal:
            print(
                json.dumps({"run_id": run_id, "id": 0, **trial("seed", "a", "passed")}),
                file=journal,
            )
        page.get_by_text("No harness has been shown").wait_for()
        page.wait_for_selector("#settings details[open]")


def test_the_server_gives_its_own_pages_to_this_machine_and_nothing_else(tmp_path):
    for name in "ab":
        write_run(tmp_path / name, header(), genome("seed"), *trials("seed", "a", "P"))

    def get(path, host="127.0.0.1"):
        connection = HTTPConnection("127.0.0.1", server.server_port)
        connection.request("GET", path, headers={"Host": host})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()

    with serving(tmp_path) as server:
        assert server.server_address[0] == "127.0.0.1"
        link = get("/")[1].split('<td><a href="')[1].split('"')[0]
        assert "<title>a · evoharness" in get(link)[1]
        assert get("/a/journal.jsonl")[0] == 404
        assert get("/", host="elsewhere.invalid")[0] == 403
        with pytest.raises(UsageError, match="cannot serve"):
            ReportServer([tmp_path], server.server_port)
