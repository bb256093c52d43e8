"""`init` and `optimize` on public cores beside another release, and each patch under review.

python -m benchmarks.cores CORES.json OUT [NAME ...] [key=value ...] --beside CHECKOUT [--area 1.05]

CORES.json lists objects with `name`, `dir` (a checkout), `top`, `files`, `include_dirs`, `defines`,
`parameters`, `unseen`, and `testbench`: null, or a shell command that passes in a copy of `dir`.
What OUT already has is not run again.
"""

from __future__ import annotations

import argparse
import json
import shutil
from dataclasses import asdict, dataclass
from statistics import geometric_mean

from benchmarks.releases import Refused, arguments, strongest_mhz, timed
from benchmarks.review import options, review
from benchmarks.search.runner import print_row
from evoharness.eda_flow.design import load_design


@dataclass
class Measured:
    cells: int
    before_mhz: float
    gain: float
    area: float
    proof: str
    over_abc: float
    added_lines: int
    lint: str
    testbench: str
    other_gain: float = 1.0
    other_area: float = 1.0
    other_proof: str = "refused"


def init_words(core: dict) -> list[str]:
    return [*core["files"], "--top", core["top"], *options(core, "-P")]


def measure(core: dict, given: argparse.Namespace) -> Measured:
    this, other = given.releases(core["name"])
    if not (tree := given.out / core["name"] / "tree").exists():
        shutil.copytree(core["dir"], tree, symlinks=True)
    design = load_design(folder := this.init(init_words(core), tree))
    best = this.optimize(folder, [*given.overrides, *given.own], given.area)
    before, after = (timed(design, source, this.cache) for source in (design.baseline, best))
    if not (strongest := given.out / core["name"] / "strongest.json").exists():
        strongest.write_text(json.dumps(strongest_mhz(design, before)))
    found = {
        "cells": before.cells,
        "before_mhz": before.fmax_mhz,
        "gain": after.fmax_mhz / before.fmax_mhz,
        "area": after.area_um2 / before.area_um2,
        "proof": this.proof,
        "over_abc": after.fmax_mhz / json.loads(strongest.read_text()),
        "added_lines": this.summary["patch"]["added"],
    }
    try:
        best = other.optimize(other.init(init_words(core), tree), given.overrides, given.area)
    except Refused as refusal:
        (other.out.parent / "refusal.txt").write_text(str(refusal))
    else:
        theirs = timed(design, best, this.cache)
        found["other_gain"] = theirs.fmax_mhz / before.fmax_mhz
        found["other_area"] = theirs.area_um2 / before.area_um2
        found["other_proof"] = other.proof
    patch = this.folder / "changes.patch"
    lint, testbench = review(core, tree, patch) if this.summary["improved"] else ("", "")
    return Measured(**found, lint=lint, testbench=testbench)


def main() -> None:
    given = arguments(__doc__, "listing")
    cores = {core["name"]: core for core in json.loads(given.listing.read_text())}
    print_row([
        "Core", "Cells", "Before MHz", "Gain", "Area", "Check", "Over strong ABC",
        "Other release", "Lines added", "New lint", "Testbench",
    ])  # fmt: skip
    groups: dict[bool, list[Measured]] = {}
    for name in given.names or cores:
        if not (stored := given.out / name / "measured.json").exists():
            stored.write_text(json.dumps(asdict(measure(cores[name], given))))
        one = Measured(**json.loads(stored.read_text()))
        groups.setdefault(cores[name]["unseen"], []).append(one)
        print_row([
            f"`{name}`", f"{one.cells:,}", f"{one.before_mhz:,.0f}", f"{one.gain:.2f}",
            f"{one.area - 1:+.0%}", one.proof, f"{one.over_abc:.2f}",
            f"{one.other_gain:.2f}, {one.other_area - 1:+.0%}, {one.other_proof}",
            f"{one.added_lines:,}", one.lint, one.testbench,
        ])  # fmt: skip
    for unseen, group in groups.items():
        means = (
            f"{key} {geometric_mean(getattr(one, key) for one in group):.3f}"
            for key in ("gain", "area", "over_abc", "other_gain", "other_area")
        )
        print(f"{len(group)} {'unseen' if unseen else 'seen'}: {', '.join(means)}")


if __name__ == "__main__":
    main()
