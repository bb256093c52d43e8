"""`optimize` on RTL-OPT, beside another release and the best of its human and model versions.

python -m benchmarks.rtl_opt RTL-OPT OUT [NAME ...] [key=value ...] --beside CHECKOUT
"""

from __future__ import annotations

import re
from pathlib import Path
from statistics import geometric_mean

from benchmarks.releases import arguments, timed
from benchmarks.search.runner import print_row
from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, load_design, read_source
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45

LEFT_OUT = re.compile(r"comparator_\d+bit|divider_\d+bit|mac|mux_encode|register|calculation")
"""The 28 that remain are those on which release 0.2.0 was first measured."""
MODELS = ("ds", "dsr", "gpt", "mini")


def published_mhz(copy: Path, design: Design, name: str, cache: Cache) -> float:
    """Of the fastest version that passes simulation, or of the baseline."""
    files = [*copy.glob(f"benchmark/{name}_ref/*.v")]
    files += [f for m in MODELS for f in copy.glob(f"Results/*/Code/{name}_{m}/*.v")]
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache, accept="simulated")
    sources = [re.sub(rf"\b{file.stem}\b", design.top, read_source(file)) for file in files]
    judged = [judge.tier2(judge.tier1(source)) for source in (design.baseline, *sources)]
    return max(one.timing.fmax_mhz for one in judged if one.verdict.accepted)


def main() -> None:
    given = arguments(__doc__, "copy")
    names = sorted(path.name.removesuffix("_ref") for path in given.copy.glob("benchmark/*_ref"))
    print_row(["Design", "Before MHz", "Gain", "Area", "Check", "Other release", "Published"])
    rows = []
    for name in given.names or [name for name in names if not LEFT_OUT.fullmatch(name)]:
        this, other = given.releases(name)
        init = [f"{name}.v"], given.copy / "benchmark" / name
        design = load_design(folder := this.init(*init))
        sources = (
            design.baseline,
            this.optimize(folder, [*given.overrides, *given.own], given.area),
            other.optimize(other.init(*init), given.overrides, given.area),
        )
        before, ours, theirs = (timed(design, source, this.cache) for source in sources)
        published = published_mhz(given.copy, design, name, Cache(this.cache))
        gains = [mhz / before.fmax_mhz for mhz in (ours.fmax_mhz, theirs.fmax_mhz, published)]
        rows.append([*gains, *(one.area_um2 / before.area_um2 for one in (ours, theirs))])
        print_row([
            f"`{name}`", f"{before.fmax_mhz:,.0f}", f"{gains[0]:.2f}", f"{rows[-1][3] - 1:+.0%}",
            this.proof, f"{gains[1]:.2f}", f"{gains[2]:.2f}",
        ])  # fmt: skip
    keys = "gain", "other release", "published", "area", "other release's area"
    for key, column in zip(keys, zip(*rows, strict=True), strict=True):
        print(f"{key}: {geometric_mean(column):.3f}")
    print(f"Over 2% behind the published best: {sum(row[0] < 0.98 * row[2] for row in rows)}")


if __name__ == "__main__":
    main()
