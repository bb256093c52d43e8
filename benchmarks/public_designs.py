"""`init`, then `optimize`, then the authors' own testbench, on designs from a copy of RTLLM.

python -m benchmarks.public_designs RTLLM OUT NAME... [key=value ...]
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.tools.process import run_tool, scratch


def passes(problem: Path, source: str) -> bool:
    with scratch() as work:
        folder = Path(shutil.copytree(problem, work / "problem"))
        (folder / "design.v").write_text(source)
        build = ["iverilog", "-g2012", "-o", "sim", "testbench.v", "design.v"]
        if run_tool(build, folder, deadline_s=120).returncode:
            return False
        return "Passed" in run_tool(["vvp", "-n", "sim"], folder, deadline_s=120).output


def evoharness(*words: str | Path) -> str | None:
    """The message of a refusal, if there is one."""
    argv = [sys.executable, "-m", "evoharness", *map(str, words)]
    run = subprocess.run(argv, capture_output=True, text=True, check=False)
    return run.stderr.strip().splitlines()[-1] if run.returncode else None


def main() -> None:
    copy, out, *rest = sys.argv[1:]
    overrides = [word for word in rest if "=" in word]
    print("| Design | Before MHz | After MHz | Check | Authors' testbench |\n|---|--:|--:|---|---|")
    for name in (word for word in rest if "=" not in word):
        (reference,) = Path(copy).glob(f"**/{name}/verified_*.v")
        folder = Path(out) / name
        folder.mkdir(parents=True)
        original = folder / "original.v"
        # The testbench knows the module by the problem's name.
        original.write_bytes(re.sub(rb"\bverified_\w+", name.encode(), reference.read_bytes()))
        design, faster = folder / "design", folder / "faster"
        refusal = evoharness("init", original, "--out", design) or evoharness(
            "optimize", design, "--out", faster, *overrides
        )
        if refusal:
            print(f"| {name} | | | refused | {refusal} |", flush=True)
            continue
        best = json.loads((faster / "summary.json").read_text())["best_designs"]
        figures = best[load_design(design).name]
        verdict = "passes" if passes(reference.parent, (faster / "best.v").read_text()) else "FAILS"
        print(
            f"| {name} | {figures['baseline_fmax_mhz']:,.0f} | {figures['fmax_mhz']:,.0f} "
            f"| {figures['proof']} | {verdict} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
