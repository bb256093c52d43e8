"""The built-in flow's figure and CPU time from a cold cache, and beside it the routed figure.

python benchmarks/flows.py [DESIGN[:FILE.v] ...] [--orfs-root DIR]
"""

from __future__ import annotations

import argparse
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import load_design, read_source
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.orfs import OrfsFlow
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.meter import metered
from evoharness.eda_flow.tools.process import scratch


def measure(case: str, cache: Cache, orfs_root: str | None) -> str:
    name, _, file = case.partition(":")
    design = load_design(name)
    source = read_source(Path(file)) if file else design.baseline
    flow = BuiltinFlow(cache, NANGATE45)
    flow.prepare()
    with metered() as first:
        unplaced = flow.tier1(design, source)
    with metered() as second:
        placed = flow.tier2(design, source, FlowSettings())
    line = (
        f"{case}: {placed.cells} cells;"
        f" tier 1 {unplaced.fmax_mhz:.0f} MHz in {first.spent_s:.1f} s;"
        f" {placed.label} {placed.fmax_mhz:.0f} MHz in {second.spent_s:.1f} s"
    )
    if orfs_root is None:
        return line
    with metered() as third:
        routed = OrfsFlow(cache, NANGATE45, root=orfs_root).tier2(design, source, FlowSettings())
    return (
        f"{line}; routed {routed.fmax_mhz:.0f} MHz in {third.spent_s:.0f} s;"
        f" error {placed.fmax_mhz / routed.fmax_mhz - 1:+.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["mac_array"])
    parser.add_argument("--orfs-root")
    arguments = parser.parse_args()
    with scratch() as folder:
        for case in arguments.cases:
            print(measure(case, Cache(folder), arguments.orfs_root), flush=True)


if __name__ == "__main__":
    main()
