"""From the user's files, as people save them, to a patch that `git apply` takes."""

import json
import subprocess
from pathlib import Path

import pytest

import evoharness
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.frontend.sources.patch import NoPatch, patch_for
from evoharness.eda_flow.intake.folder import init_design
from evoharness.eda_flow.rewrites.rewrite import rewrite
from tests.gate.bench import edit
from tests.tiny import FEW_TRIES

FILLER = b"".join(b"  wire unread%d = a[%d];\r\n" % (n, n % 8) for n in range(60))
FILES = {
    "inc/width.vh": b"`ifndef WIDTH\n`define WIDTH 8\n`endif\n",
    "rtl/my chain.v": b'\xef\xbb\xbf// Copyright J\xfcrgen\r\n`include "width.vh"\r\n'
    b"module chain (input clk, input [`WIDTH-1:0] a, b, output reg [`WIDTH-1:0] y);\r\n"
    + FILLER
    + b"  wire [`WIDTH-1:0] first = a[0] ? a + b : a;\r\n"
    b"  wire [`WIDTH-1:0] second = b[0] ? first + y : first;\r\n"
    b"  always @(posedge clk) begin\r\n"
    b"    y <= b[1] ? second + (b >> 2) : second;\r\n"
    b"  end\r\n"
    b"endmodule",
    "rtl/top.v": b'`include "width.vh"\n'
    b"module top (input clk, input [`WIDTH-1:0] a, b, output [`WIDTH-1:0] y);\n"
    b"  chain u (clk, a, b, y);\nendmodule\n"
    b"module chain_y_gates; endmodule\n",
}
CHAIN = Path("rtl/my chain.v")


@pytest.fixture
def design(tmp_path, monkeypatch, cache):
    """In a folder below the root of a repository, where Git takes some names from the root."""
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for name, data in FILES.items():
        (tmp_path / "hw" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "hw" / name).write_bytes(data)
    monkeypatch.chdir(tmp_path / "hw")
    return init(cache, "design")


def init(cache, out):
    files = [CHAIN.absolute(), Path("rtl/top.v")]
    return init_design(files, Path(out), cache, top="top", include_dirs=[Path("inc")])


def apply(diff):
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, check=True)


def test_the_patched_files_are_the_design_and_keep_their_own_bytes(design, cache):
    made = rewrite(design, design.baseline, {"inputs": 0}, ["shallow_logic", "at:y"], cache)
    patch = patch_for(design, made.source)
    apply(patch.diff)
    assert patch.files == (str(CHAIN),)
    assert init(cache, "patched").baseline == made.source
    assert "module chain_y_gates2 (" in made.source, "the name is taken, outside the design"
    patched = CHAIN.read_bytes()
    assert patched.startswith(FILES[str(CHAIN)][:40])
    assert patched.count(b"\n") == patched.count(b"\r\n")
    assert all(Path(name).read_bytes() == FILES[name] for name in FILES if name != str(CHAIN))


def test_a_change_to_one_copy_of_a_shared_header_gives_no_patch(design):
    first, second = design.baseline.rsplit("`define WIDTH 8", 1)
    with pytest.raises(NoPatch, match="share"):
        patch_for(design, f"{first}`define WIDTH 9{second}")


def test_an_edited_baseline_gets_a_patch_for_itself(design):
    Path("design/baseline.v").write_text(edit(design.baseline, "a + b", "a ^ b"))
    edited = load_design("design")
    assert patch_for(edited, edit(edited.baseline, "a ^ b", "b ^ a")).files == ("baseline.v",)


def test_optimize_hands_over_a_patch_and_the_slow_lines(design, cache):
    settings = {"workers": 1, "optimize": {"patience": 1}} | FEW_TRIES
    run = evoharness.optimize("design", "faster", cache_dir=cache.folder, **settings)
    summary = json.loads(Path("faster/summary.json").read_text())
    assert summary["improved"]
    assert "undo" in run.attempts["family"]
    assert summary["patch"]["removed"] < 5
    apply(Path("faster/changes.patch").read_bytes())
    assert init(cache, "patched").baseline == Path("faster/best.v").read_text()
    assert "_was_checked_at_other" not in CHAIN.read_text(errors="replace")
    assert sum(entry["smallest_patch"] for entry in summary["front"]) == 1
    path = summary["slow_paths"][0]
    assert {"place": f"{CHAIN}:64", "text": "wire [`WIDTH-1:0] first = a[0] ? a + b : a;"} in path[
        "lines"
    ]
    assert f"additions at {CHAIN}:64 and {CHAIN}:67 one sum" in path["cure"]
