"""Runs this checkout or another release's, and times every result in this checkout's flow."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin import BuiltinFlow, mapping
from evoharness.eda_flow.flows.timing import FlowSettings, Timing
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.cells.scripts import FOR_SPEED
from evoharness.eda_flow.tools.process import scratch

STRONG_SCRIPTS = ("rewrite_and_balance", "shrink_and_balance", "choices", "deepsyn")
DEEPSYN_MOST_CELLS = 3500


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Release:
    checkout: Path
    out: Path
    """Of this release's files, among them a cache that starts empty."""

    def run(self, *words: object, cwd: Path) -> str:
        done = subprocess.run(
            [sys.executable, "-m", "evoharness", *map(str, words)],
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": str(self.checkout.absolute())},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise Refused(f"{words[0]}: {(done.stderr or done.stdout).strip().splitlines()[-1]}")
        return done.stdout

    def init(self, words: list[str], cwd: Path) -> Path:
        if not (design := self.out / "design").exists():
            self.run("init", *words, "--out", design, cwd=cwd)
        return design

    def optimize(self, design: Path | str, overrides: list[str], area: float | None = None) -> str:
        """The best design. `area` caps it, as a multiple of the baseline's in the same flow."""
        self.out.mkdir(parents=True, exist_ok=True)
        words = ["workers=1", f"cache_dir={self.cache}", *overrides]
        if not (self.folder / "summary.json").exists():
            if area:
                baseline = Path(design, "baseline.v")
                found = self.run("check", design, baseline, "--json", words[1], cwd=self.out)
                words.append(f"optimize.max_area_um2={area * json.loads(found)['area_um2']}")
            self.run("optimize", design, "--out", self.folder, *words, cwd=self.out)
        return (self.folder / "best.v").read_text()

    @property
    def cache(self) -> Path:
        return self.out / "cache"

    @property
    def folder(self) -> Path:
        return self.out / "faster"

    @property
    def summary(self) -> dict:
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def proof(self) -> str:
        [best] = self.summary["best_designs"].values()
        return best["proof"]


def arguments(description: str | None, *positional: str, beside: bool = True) -> argparse.Namespace:
    """With `names` and `overrides`, and `releases`, which gives this one and then the other."""
    parser = argparse.ArgumentParser(description=description)
    for name in (*positional, "out"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("words", nargs="*", metavar="NAME or key=value")
    parser.add_argument("--beside", type=Path, required=beside, help="another release's checkout")
    parser.add_argument("--area", type=float, help="the cap, as a multiple of the baseline's area")
    parser.add_argument("--own", action="append", default=[], help="key=value for this release")
    given = parser.parse_intermixed_args()
    given.names = [word for word in given.words if "=" not in word]
    given.overrides = [word for word in given.words if "=" in word]
    given.releases = lambda name: (
        Release(Path(__file__).parents[1], given.out / name / "this"),
        Release(given.beside, given.out / name / "other"),
    )
    return given


def timed(design: Design, source: str, cache: Path) -> Timing:
    flow = BuiltinFlow(Cache(cache), NANGATE45)
    return flow.tier2(design, screen(source, synthesis=True), FlowSettings())


def strongest_mhz(design: Design, plain: Timing) -> float:
    """Of the original, with the flow's own ABC script or one of the rewriter's strongest."""
    speeds = [plain.fmax_mhz]
    for name in STRONG_SCRIPTS:
        if name != "deepsyn" or plain.cells <= DEEPSYN_MOST_CELLS:
            script = f"&put; {FOR_SPEED[name].removesuffix('; &put')}"
            with patch.multiple(mapping, _THOROUGH=script, _QUICK=script), scratch() as cache:
                speeds.append(timed(design, design.baseline, cache).fmax_mhz)
    return max(speeds)
