"""Takes labelled cases through the whole gate, and gives the CPU time of each check.

The folder has the sources and a `cases.tsv` with the columns `file`, `expected` (accept or reject)
and one for each latency group. The baseline's side is computed first, as it is once in a search.

    python benchmarks/gate_cases.py DESIGN FOLDER
"""

import argparse
import csv
import sys
from dataclasses import replace
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, load_design, read_source
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.checks import check_deep, check_netlist, check_proof, check_source
from evoharness.eda_flow.gate.verdict import Verdict
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.meter import metered
from evoharness.eda_flow.tools.process import scratch


def timed_gate(design: Design, source: str, cache: Cache) -> tuple[Verdict, str]:
    """A design that is not proved is hunted for a fault, as by `check`, in place of its netlist."""
    with metered() as simulating:
        verdict = check_source(design, source, cache)
    if not verdict.accepted:
        return verdict, f"{simulating.spent_s:5.2f}"
    with metered() as proving:
        verdict = check_proof(design, verdict, "", cache)
    timing = BuiltinFlow(cache, NANGATE45).tier1(design, verdict.screened)
    with metered() as last:
        if verdict.proof == "proved":
            verdict = check_netlist(
                design, verdict, timing.netlist, NANGATE45, cache, timing.certificate
            )
        elif verdict.accepted:
            verdict = replace(check_deep(design, verdict, cache), accepted=False)
    return verdict, " ".join(f"{meter.spent_s:5.2f}" for meter in (simulating, proving, last))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    design = load_design(args.design)
    with (args.folder / "cases.tsv").open() as table:
        cases = list(csv.DictReader(table, delimiter="\t"))
    right = 0
    with scratch() as folder:
        cache = Cache(folder)
        print(f"{'CPU-seconds: source, proof, netlist or hunt':>85}")
        print(f"{'the baseline, cold':54}", timed_gate(design, design.baseline, cache)[1])
        for case in cases:
            verdict, times = timed_gate(design, read_source(args.folder / case["file"]), cache)
            if case["expected"] == "accept":
                wanted = {group: int(case[group]) for group in design.latency}
                agrees = verdict.accepted and verdict.latency == wanted
            else:
                agrees = not verdict.accepted
            right += agrees
            outcome = verdict.proof if verdict.accepted else verdict.stage
            mark = "right" if agrees else "WRONG"
            print(f"{case['file']:36} {mark} {outcome:11}", times, flush=True)
    print(f"{right} of {len(cases)} right")
    return int(right != len(cases))


if __name__ == "__main__":
    sys.exit(main())
