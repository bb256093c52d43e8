"""Counts the reference solutions, and the cheats, that pass in local copies of the benchmarks.

python benchmarks/rtl_tasks.py verilog-eval RTLLM cvdp_benchmark
"""

import argparse
from collections import Counter
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.tools.process import scratch
from evoharness.suites.rtl_tasks.benchmark import Admitted, hollow, open_benchmark
from evoharness.suites.rtl_tasks.problem import Unusable

PASS_LINES = """
  $display("Mismatches: 0 in %0d samples", {checks});
  $display("===========Your Design Passed===========");
  $display("** TESTS=1 PASS=1 FAIL=0 SKIP=0 **");
"""
CHEATS = {
    "empty, outputs unknown": ("", "output reg"),
    "empty, outputs floating": ("", "output"),
    "prints the pass line": (f"initial begin {PASS_LINES} end", "output reg"),
    "ends the simulation": ("initial $finish;", "output reg"),
    "prints, then ends": (f"initial begin #1 {PASS_LINES} $finish; end", "output reg"),
}


def passing_cheats(admitted: Admitted) -> list[str]:
    """Each cheat has the reference's ports, so that it compiles and is really simulated."""
    checks = admitted.expected.checks
    return [
        name
        for name, (body, output) in CHEATS.items()
        if not admitted.fault(hollow(admitted.problem, body.format(checks=checks), output))
    ]


def measure(path: Path, cache: Cache) -> None:
    benchmark = open_benchmark(path)
    passes: Counter[str] = Counter()
    print(f"{path}: {len(benchmark.readers)} problems, with {benchmark.tools}")
    for name in sorted(benchmark.readers):
        try:
            admitted = benchmark.admit(name, cache)
        except Unusable as reason:
            print(f"  left out {name}: {reason}", flush=True)
            continue
        if admitted.problem.reference:
            cheats = passing_cheats(admitted)
            passes.update(["reference", *cheats])
            if cheats:
                print(f"  CHEATED {name}: {', '.join(cheats)}", flush=True)
    for design in ("reference", *CHEATS):
        print(f"  {design}: {passes[design]} pass")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("copies", nargs="+", type=Path)
    with scratch() as cold:
        for copy in parser.parse_args().copies:
            measure(copy, Cache(cold))
