"""The report in headless Chromium, from a file and from the server."""

import json
import re
import threading
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest
from filelock import FileLock
from playwright.sync_api import expect

import evoharness
from evoharness.analysis.query import query
from evoharness.analysis.report.page import write_report
from evoharness.analysis.report.server import ReportServer
from evoharness.errors import UsageError
from tests.analysis.journals import decision, genome, header, trial, trials, write_run
from tests.analysis.stories import BEST, DESCENT, END, SKILL, TASKS, write_routed_run
from tests.models.scripted_server import KEY, ScriptedServer, call
from tests.models.tiny import PIPELINED, write_design

PHONE = {"width": 390, "height": 844}
MARKUP = '</script><b id="in">{{7*7}}</b><a href="#in">%{x}</a>&lt;'


@contextmanager
def serving(folder):
    with ReportServer([folder]) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    return write_report([write_routed_run(tmp_path_factory.mktemp("routed"))])


@pytest.fixture(scope="module")
def signed_off(tmp_path_factory, cache):
    """A scripted model's search, with the real gate. The built-in flow does the sign-off too."""
    folder = tmp_path_factory.mktemp("model")
    answer = call("submit", verilog=PIPELINED, goal="Give each product a stage, as `y <= p + b;`")
    with ScriptedServer(lambda _: answer) as server, pytest.MonkeyPatch.context() as patch:
        environment = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": server.url, "no_proxy": "*"}
        for name, value in environment.items():
            patch.setenv(name, value)
        return evoharness.evolve(
            "mac1500",
            run_dir=folder / "run",
            cache_dir=cache.folder,
            workers=1,
            agent={"name": "claude", "base_url": server.url},
            proposer={"enabled": False},
            suite={"designs": [write_design(folder / "tiny")]},
            limits={"trials": 1, "minutes": None},
            signoff={"designs": 1, "flow": "builtin"},
        )


def wait_for_charts(page):
    page.wait_for_function(
        """() => [...document.querySelectorAll(".chart")]
            .every((chart) => !chart.offsetParent || "drawn" in chart.dataset)"""
    )


def first_screen(page):
    """The words that can be read without scrolling."""
    return page.evaluate(
        """() => [...document.querySelectorAll("h1, h3, p, tr, .tiles > div")]
            .filter((e) => e.checkVisibility() && e.getBoundingClientRect().bottom <= innerHeight)
            .map((e) => e.innerText).join(" ").replace(/\\s+/g, " ")"""
    )


def append(run, row):
    run_id = json.loads((run / "journal.jsonl").read_text().partition("\n")[0])["run_id"]
    with (run / "journal.jsonl").open("a") as journal:
        print(json.dumps({"run_id": run_id, **row}), file=journal)


def test_the_page_draws_offline_and_a_cell_leads_to_its_elites(page, timing_run, tmp_path):
    page.goto(write_report([timing_run], tmp_path / "alone.html").as_uri())
    wait_for_charts(page)
    assert page.locator("[data-drawn]").count() >= 10

    sql = "SELECT cell, list(genome_id) FROM elites GROUP BY cell ORDER BY cell LIMIT 1"
    cell, elites = query([timing_run], sql).row(0)
    name = "-".join(map(str, ["cell", *cell]))
    page.click(f"#grid [aria-controls={name}]")
    links = page.locator(f"#{name} a:visible")
    assert sorted(links.all_inner_texts()) == sorted(elite[:6] for elite in elites)

    links.get_by_text(elites[0][:6]).click()
    expect(page.locator(f"#genome-{elites[0]} .genome")).to_be_in_viewport()
    page.locator("#attempts").get_by_role("button", name="t1").click()
    page.wait_for_selector("#attempts .panel:nth-child(3) [data-drawn]")


def test_the_first_screen_has_the_answer_the_price_the_proof_and_its_own_terms(page, routed):
    page.goto(routed.as_uri())
    said = first_screen(page)
    assert page.inner_text("h1").startswith("A router among 2 harnesses was confirmed")
    for words in (
        "With depth below 5.5, it picks third (6 tasks).",
        "6 promotions (3 of a router)",
        "margin the slack, as a share of the target period",
        "pass_rate the share of the agent's changes that are correct",
    ):
        assert words in said
    marks = page.locator("#attempts .textpoint").filter(has_text=re.compile(r"\d"))
    expect(marks).to_have_text([f"{n}\N{EN DASH}{n + 1}" for n in (1, 3, 5)])

    page.set_viewport_size(PHONE)
    said = first_screen(page)
    for words in (
        "600 to 1,200 MHz (placed estimate, builtin flow, proved)",
        "33% more area and 7 added cycles",
        "found by harness stray, which is not one of the router's",
        "A harness is the prompt",
        "the seed is the one that the run began with",
    ):
        assert words in said


def test_links_lead_to_the_design_its_changes_the_genomes_and_the_ancestors(page, routed):
    page.goto(routed.as_uri())
    address = page.locator("#best a", has_text="best.v").get_attribute("href")
    assert (routed.parent / address).read_text() == BEST
    page.get_by_text("What was changed in it").click()
    expect(page.get_by_text("Move the design's own registers")).to_be_in_viewport()

    assert page.inner_text("#rule").startswith("The feature depth splits the tasks.")
    assert page.locator("#router .chip").all_inner_texts() == TASKS[6:] + TASKS[:6]
    assert page.locator("#matrices tbody th:visible").all_inner_texts() == TASKS

    page.click("#policy a:text('deep')")
    whole = page.locator("#genome-deep .genome")
    expect(whole).to_be_in_viewport()
    assert whole.locator("dt").all_inner_texts() == ["prompt", "lessons", "skills"]
    assert whole.locator("figcaption, pre").all_inner_texts() == ["timing/SKILL.md", SKILL]

    page.click("#ancestry-third summary")
    ancestry = page.locator("#ancestry-third")
    assert ancestry.locator("li > p > a").all_inner_texts() == DESCENT
    assert ancestry.locator("> p a").all_inner_texts() == ["uncle"]
    lines = ancestry.locator(".by-line :is(del, ins)").all_inner_texts()
    assert lines == ["Read the slow path.", "Read three slow paths."]


def test_a_model_s_design_at_sign_off_has_its_file_its_goal_and_its_own_flow(page, signed_off):
    page.goto((signed_off.folder / "report.html").as_uri())
    signed, said = signed_off.summary["signoff"]["tiny"], first_screen(page)
    growth = signed["area_um2"] / signed["baseline_area_um2"] - 1
    finder = signed_off.trials["genome_id"][0][:6]
    assert f"to {signed['fmax_mhz']:,.0f} MHz (placed estimate, builtin flow, proved)" in said
    assert f"{growth:.0%} more area and 2 added cycles" in said
    assert f"found by harness {finder}" in said and "tiny, at sign-off" in said
    address = page.locator("#best a", has_text="best.v").get_attribute("href")
    assert address == "signoff/tiny/best.v"
    assert page.locator(".moves td + td").all_inner_texts() == (
        ["Give each product a stage, as (not shown)"] * 2
    )
    assert page.locator("#placement .caption").count() == 4
    everything = page.text_content("main")
    assert "routed" not in everything.lower() and "square <=" not in everything


def test_on_a_phone_text_is_legible_a_swipe_scrolls_and_a_tap_selects(page, routed):
    page.set_viewport_size(PHONE)
    device = page.context.new_cdp_session(page)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page.goto(routed.as_uri())
    wait_for_charts(page)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    sizes = page.locator(".heat :is(td, th, button), .chart text").evaluate_all(
        "(all) => all.map((element) => parseFloat(getComputedStyle(element).fontSize))"
    )
    assert min(sizes) >= 12

    def touch(target, *drops):
        target.evaluate("(element) => element.scrollIntoView({ block: 'center' })")
        box, before = target.bounding_box(), page.evaluate("scrollY")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind, drop in [("touchStart", 0), *(("touchMove", drop) for drop in drops)]:
            points = [{"x": x, "y": y + drop}]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return before

    touch(page.locator("#lineage .trace").last.locator(".point"))
    page.wait_for_selector("#genome-seed[open]")
    before = touch(page.locator("#attempts .nsewdrag").first, -40, -80, -120)
    page.wait_for_function("(before) => scrollY > before + 50", arg=before)


def test_the_page_and_its_charts_follow_the_system_s_theme(page, routed):
    def brightness(selector, name):
        colour = page.locator(selector).first.evaluate(f"(e) => getComputedStyle(e).{name}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    page.goto(routed.as_uri())
    wait_for_charts(page)
    assert brightness("section", "backgroundColor") > 240
    assert brightness("#attempts .xtick text", "fill") < 110
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#attempts .xtick text").first).to_have_css("fill", "rgb(157, 170, 186)")
    assert brightness("section", "backgroundColor") < 40 < 220 < brightness("h1", "color")


def test_markup_from_a_model_or_a_user_stays_text(page, tmp_path):
    attempt = {"design": MARKUP, "family": MARKUP, "outcome": "refused", "stage": MARKUP}
    valid = {"outcome": "valid", "flow": MARKUP, "moves": MARKUP, "fmax_mhz": 1, "area_um2": 1}
    valid |= {"improved": True}
    figures = {name: {"mean": 1, "low": 0, "high": 2} for name in (MARKUP, "solved")}
    elite = {"genome_id": "new", "cell": [0, 0], "trials": 1, "estimates": figures}
    first = header(
        [MARKUP],
        overrides=[MARKUP],
        objectives=[{"name": name, "maximize": True} for name in figures],
        descriptors=[{"name": MARKUP, "labels": [MARKUP]}] * 2,
    )
    first["config"]["genome"] = {"genes": {"files": {"kind": "files", "description": MARKUP}}}
    run = write_run(
        tmp_path / "<i id=in>",
        first,
        genome("seed", prompt="", files={}),
        genome("new", ["seed"], rationale=MARKUP, prompt=MARKUP, files={MARKUP: MARKUP}),
        trial("new", MARKUP, "failed", metrics={MARKUP: 1}, attempts=[attempt, attempt | valid]),
        decision("new") | {"reason": MARKUP},
        {"kind": "archive", "trial": 1, "elites": [elite]},
    )
    page.goto(write_report([run]).as_uri())
    page.wait_for_selector("#lineage [data-drawn]")
    assert page.locator("#genome-new :is(dd.text, pre)").all_text_contents() == [MARKUP] * 3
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


def test_an_update_keeps_the_place_the_zoom_and_what_is_open(page, tmp_path):
    run = write_routed_run(tmp_path)
    page.clock.install()
    with serving(run) as server:
        page.goto(server.url)
        wait_for_charts(page)
        page.get_by_text("Configuration").click()
        page.click("#ancestry-deep summary")
        page.locator("#matrices").get_by_role("button", name="margin").click()
        chart = page.locator("#lineage .chart")
        chart.evaluate("(chart) => chart.scrollIntoView()")
        box = chart.locator(".nsewdrag").bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 30)
        page.mouse.down()
        page.mouse.move(box["x"] + 500, box["y"] + 150, steps=3)
        page.mouse.up()
        page.wait_for_function(
            "() => !document.querySelector('#lineage .chart').layout.xaxis.autorange"
        )
        view = "(chart) => [chart.layout.xaxis.range, chart.layout.yaxis.range]"
        zoom, top, scrolled = (
            chart.evaluate(view),
            chart.bounding_box()["y"],
            page.evaluate("scrollY"),
        )

        # With another trial the summary no longer holds, so what lies above changes its height.
        append(
            run, {"id": 73, **trial("seed", "t0", "passed", metrics={"margin": 0, "pass_rate": 1})}
        )
        page.clock.fast_forward("10:00")
        page.get_by_text("for 74 trials").wait_for()
        wait_for_charts(page)
    assert page.evaluate("scrollY") != scrolled
    assert chart.bounding_box()["y"] == pytest.approx(top, abs=1)
    assert chart.evaluate(view) == zoom
    assert page.locator("details[open] > summary").all_inner_texts() == ["Configuration"]
    assert page.inner_text("#matrices [aria-pressed=true]") == "margin"


def test_a_served_page_is_live_only_while_the_run_and_the_server_are(browser, tmp_path):
    # The usual tab takes the refused connection at the end for a fault.
    with browser.new_context() as context:
        page = context.new_page()
        page.clock.install()

        def expect_status(text):
            page.clock.fast_forward("10:00")
            expect(page.locator("#status")).to_have_text(text, timeout=120_000)

        run = write_run(tmp_path, header(), genome("seed"))
        with serving(run) as server:
            with FileLock(run / "journal.lock"):
                page.goto(server.url)
                assert page.inner_text("#status") == "live"
            expect_status("stopped before its end")
            append(run, END)
            expect_status("ended")
        expect_status("not updating: no answer from the server")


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
