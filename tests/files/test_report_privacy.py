"""A page can be sent: it has no source text and no secret."""

import pytest

from evoharness.analysis.folders import find_runs
from evoharness.analysis.report.page import run_page, sweep_page, write_report
from tests.analysis.journals import genome, header, trial, write_run
from tests.analysis.stories import attempt, entry, write_summary

LINE = "acc <= hush_coeff * x;"
SECRET = "hush-4f9a"


def with_settings(overrides=(), **settings):
    first = header(overrides=overrides, tools={"rig": f"2.1 at https://rig/{SECRET}"})
    first["config"] |= settings
    return first


def test_a_page_quotes_no_reason(tmp_path):
    refused = {"design": "d", "family": "f", "outcome": "refused", "stage": "source"}
    attempts = [refused | {"reason": f"Line 3 ({LINE}): syntax error"}]
    rows = header(), genome("seed"), trial("seed", "a", "failed", detail=LINE, attempts=attempts)
    write_run(tmp_path, *rows)
    (tmp_path / "summary.json").write_text(f'{{"trials": 1, "left_out": {{"p7": "{LINE}"}}}}')
    page = run_page(tmp_path)
    assert "hush" not in page
    assert "refused at source" in page and "- p7" in page


def test_a_page_with_no_scored_trial_quotes_no_error(tmp_path):
    outage = trial("seed", "a", "provider_error", detail=f"401 for {SECRET}")
    page = run_page(write_run(tmp_path, header(), genome("seed"), outage))
    assert "hush" not in page and "ended as provider_error" in page


@pytest.mark.parametrize(
    "quoted",
    [
        LINE,
        "q<=hush;",
        "`y = hush_a ^ b`",
        "```\nwire hush;\n```",
        "assign y = hush;",
        "localparam hush=128'hCAFEF00D;",
        "sbox hush (.a(round_key), .y(mixed));",
        "hush=a^b;",
        f"http://x/?k={SECRET}",
    ],
)
def test_a_page_drops_the_code_that_the_proposer_quotes(tmp_path, quoted):
    text = f"Split {quoted} in two"
    child = genome("new", ["seed"], rationale=text, prompt=text)
    rows = header(), genome("seed", prompt=""), child, trial("new", "a", "failed")
    page = run_page(write_run(tmp_path, *rows))
    assert "hush" not in page and "Split (not shown) in two" in page


def test_a_page_drops_the_source_in_a_gene_of_files_and_says_that_it_changed(tmp_path):
    def files(word):
        return {"rtl/x.sv": f"typedef hush_{word}_t", "SKILL.md": f"Do:\n```\nhush {word}\n```"}

    declared = {"genes": {"skills": {"kind": "files", "seed": files("a")}}}
    family = genome("seed", skills=files("a")), genome("new", ["seed"], skills=files("b"))
    rows = with_settings(genome=declared), *family, trial("new", "a", "failed")
    page = run_page(write_run(tmp_path, *rows))
    assert "hush" not in page and "rtl/x.sv" in page
    assert page.count("changed in text that is not shown") == 2


def test_a_page_leads_to_the_design_without_its_text_or_the_path_of_its_run(tmp_path):
    made = attempt(900, moves="", goal=f"Split {LINE} in two")
    rows = header(), genome("seed"), trial("seed", "a", "passed", attempts=[made])
    run = write_run(tmp_path / "hush" / "run", *rows)
    write_summary(run, trials=1, best_designs={"d": entry(900, warnings=[LINE])})
    (run / "designs/d").mkdir(parents=True)
    (run / "designs/d/best.v").write_text(LINE)
    beside, elsewhere = (
        write_report([run], out).read_text() for out in (None, tmp_path / "a.html")
    )
    assert "hush" not in beside + elsewhere
    assert "Split (not shown) in two" in beside and 'href="designs/d/best.v"' in beside
    assert "<code>designs/d/best.v</code>" in elsewhere and 'best.v"' not in elsewhere


def test_a_page_shows_only_the_harmless_settings(tmp_path):
    first = with_settings(
        ["agent=command", f"agent.command=[run,--key,{SECRET}]", f"+suite={{rig: {SECRET}}}"],
        agent={"name": "command", "command": ["run", "-p", "hush"], "max_tokens": 32000},
        proposer={"base_url": f"https://proxy/{SECRET}/v1", "model": "claude-opus-5-6"},
        executor={"address": f"tls://me:{SECRET}@cluster"},
        suite={"rig": SECRET, "password": "hush", "pin": 987123654, "mode": "fast"},
        working_dir="/home/hush",
    )
    first["config"]["suite"] |= {
        **dict.fromkeys(["passphrase", "login", "db_pw"], "hush"),
        "otp": 987123654,
        "db": {"name": "/home/hush"},
        "name": "sk-ant-hush-0123456789abcdef",
        "sk-ant-hush-0123456789abcdef": True,
    }
    page = run_page(write_run(tmp_path, first))
    assert "hush" not in page and "987123654" not in page
    for shown in ("agent=command", "max_tokens: 32000", "claude-opus-5-6", "mode: fast", "2.1 at"):
        assert shown in page


def test_a_sweep_tells_hidden_values_apart(tmp_path):
    for name in "ab":
        first = with_settings([f"agent.command=run --key {SECRET}-{name}", f"x={name}"])
        write_run(tmp_path / name, first, trial("seed", "a", "passed"))
    page = sweep_page(dict.fromkeys(find_runs([tmp_path]), ""))
    assert "hush" not in page
    assert "agent.command=(value 1) x=a" in page and "agent.command=(value 2) x=b" in page
