"""`optimize` on public cores with its shipped policy, and with the hand-written harness.

python -m benchmarks.harnesses CORES.json OUT [NAME ...] [key=value ...]

CORES.json is as for `benchmarks.cores`. What OUT already has is not run again.
"""

import json
import math
from pathlib import Path
from statistics import fmean

from benchmarks.cores import init_words
from benchmarks.releases import Release, arguments
from benchmarks.search.runner import figure, print_row

HARNESSES = {
    "shipped": [],
    "by_hand": ["genome.genes.tries.seed=20"],
    "by_hand_no_cells": ["genome.genes.tries.seed=0"],
}
"""Release 0.2.0 had no gene `tries`, so its harness is run with steps on cells and without."""


def log_gain(core: dict, release: Release, overrides: list[str]) -> float:
    release.optimize(release.init(init_words(core), Path(core["dir"])), overrides)
    [best] = release.summary["best_designs"].values()
    return math.log(best["fmax_mhz"] / best["baseline_fmax_mhz"])


def main() -> None:
    given, checkout = arguments(__doc__, "listing", beside=False), Path(__file__).parents[1]
    cores = {core["name"]: core for core in json.loads(given.listing.read_text())}
    print_row(["Core", *HARNESSES], head=True)
    rows = []
    for name in given.names or cores:
        row = [
            log_gain(cores[name], Release(checkout, given.out / name / key), given.overrides + own)
            for key, own in HARNESSES.items()
        ]
        rows.append(row)
        print_row([f"`{name}`", *(f"{math.exp(gain):.2f}" for gain in row)])
    shipped, *_ = columns = list(zip(*rows, strict=True))
    for key, column in zip(HARNESSES, columns, strict=True):
        lead = figure((a - b for a, b in zip(shipped, column, strict=True)), "+", digits=3)
        ratio = fmean(shipped) / fmean(column)
        print(f"{key}: {math.exp(fmean(column)):.3f}; in logs, shipped has {lead}, or {ratio:.2f}x")


if __name__ == "__main__":
    main()
