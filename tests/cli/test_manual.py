"""Runs the commands and the Python that the manual shows, on a tiny design and with few trials."""

import re
import shlex
import subprocess
import sys

from evoharness.cli.config import compose
from tests.cli.running import ROOT, evoharness
from tests.technology.toy import liberty
from tests.tiny import BASELINE, NO_CELLS_OVERRIDE, write_tiny

# Later pages use the runs and folders that these leave.
FIRST = [ROOT / "docs" / f"{name}.md" for name in ("custom-suite", "sweeps", "designs")]
PAGES = list(dict.fromkeys([*FIRST, ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]))
STAND_INS = {"RUN": "runs/example", "SWEEP": "runs/sweep", "seed=0,1,2": "seed=0"}
NEEDS_MORE = re.compile(r"agent=(claude|openai|command)|orfs|signoff|submitit|executor\.address")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [text for language, text in found if language in languages]


def commands(page):
    for block in blocks(page, "sh", ""):
        for line in re.findall(
            r"^(?:\S*python -m |\S*/)?evoharness (.*)", block.replace("\\\n", ""), re.M
        ):
            yield [STAND_INS.get(word, word) for word in shlex.split(line, comments=True)]


def shrunk(words, cache):
    cached = f"cache_dir={cache.folder}"
    if {"+experiment=mac1500", "+experiment=blocks"} & set(words):
        small = ["suite.designs=[tiny]", "suite.held_out=[]", "limits.trials=1", cached]
        small += ["suite.attempts=1", "++suite.walk=0"]
        keys = tuple(override.partition("=")[0] for override in small)
        return [*(word for word in words if not word.startswith(keys)), *small]
    if words[0] == "optimize":
        return [*words, "optimize.patience=1", "limits.trials=1", NO_CELLS_OVERRIDE, cached]
    return [*words, cached] if words[0] == "check" else words


def test_what_the_manual_shows_works(tmp_path, cache, monkeypatch):
    write_tiny(tmp_path / "tiny")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my-project").mkdir()
    (tmp_path / "my-project" / "AGENTS.md").write_text("Read the log first.")
    (tmp_path / "filter.v").write_text(BASELINE)
    (tmp_path / "cells.lib").write_bytes(liberty())
    (tmp_path / "filter.sdc").write_text(blocks(ROOT / "docs/technology.md", "tcl")[0])
    (tmp_path / "rtl").symlink_to(ROOT / "rtl")
    (tmp_path / "my_module.py").write_text(blocks(FIRST[0], "python")[0])
    # The benchmarks take hours, and each says which command made its figures.
    pages = [page for page in PAGES if page.name != "benchmarks.md"]
    shown = dict.fromkeys(tuple(words) for page in pages for words in commands(page))
    assert len(shown) > 25
    for words in shown:
        if NEEDS_MORE.search(" ".join(words)) and "--cfg" not in words:
            if "-m" not in words:
                compose([word for word in words if "=" in word])
        elif "--serve" not in words and words != ("doctor",):
            evoharness(*shrunk(words, cache), cwd=tmp_path)
    for page in pages:
        for program in blocks(page, "python"):
            subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_every_link_in_the_manual_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / (target or page.name)
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
                anchors = [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
                assert anchor in anchors, f"{page.name}: {target}#{anchor}"


def test_every_file_that_the_architecture_page_names_exists():
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text()))
    assert len(named) > 40
    homes = (ROOT, ROOT / "evoharness", ROOT / "eda_flow")
    assert [name for name in named if not any((home / name).exists() for home in homes)] == []
