"""The CPU time of an attempt of `optimize` from an empty cache, beside another release's.

python -m benchmarks.attempts OUT DESIGN... [key=value ...] --beside CHECKOUT [--own key=value]

A DESIGN is a bundled one, or the absolute path of a folder that both releases read.
"""

from __future__ import annotations

from pathlib import Path

from benchmarks.releases import arguments
from benchmarks.search.runner import print_row
from evoharness import open_run


def main() -> None:
    given = arguments(__doc__)
    print_row(["Design", "Release", "Attempts", "Timed", "CPU-s an attempt", "A timed one", "Gain"])
    for name in given.names:
        for release, own in zip(given.releases(Path(name).name), (given.own, []), strict=True):
            release.optimize(name, [*given.overrides, *own])
            [best] = release.summary["best_designs"].values()
            gain = best["fmax_mhz"] / best["baseline_fmax_mhz"]
            run = open_run(release.folder)
            attempts, spent_s = run.attempts, run.trials["spent_cpu_s"].sum()
            valid = (attempts["outcome"] == "valid").sum()
            print_row([
                f"`{Path(name).name}`", release.out.name, len(attempts), valid,
                f"{spent_s / len(attempts):.1f}", f"{spent_s / valid:.1f}", f"{gain:.2f}",
            ])  # fmt: skip


if __name__ == "__main__":
    main()
