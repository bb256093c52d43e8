"""What `optimize` gains on each design, beside ABC's own retiming at the same latency.

python -m benchmarks.designs OUT [DESIGN...] [key=value ...]
"""

from __future__ import annotations

import itertools
import json
import statistics
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from evoharness.cli.config import compose
from evoharness.eda_flow.design import BUNDLED, Design, load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.yosys import run_yosys
from evoharness.suites.setup import Setup

# What `synth -retime` runs, and ABC's forward and backward retiming after mapping for speed.
_RETIMINGS = ("-D 1", "-script +strash;dch;map;topo;retime,-M,4;strash;dch;map")


class YosysFailed(Exception):
    pass


def abc_retimed(design: Design, stages: int, side: str, retiming: str) -> str:
    """The baseline with `stages` registers on its inputs or outputs, retimed by ABC.

    ABC moves only registers that share a reset, so all get the design's. The result is timed but
    not gated, which can only flatter it.
    """
    assert design.clock and design.reset
    reset = design.reset
    chparam = "".join(f"chparam -set {k} {v} {design.top}\n" for k, v in design.parameters.items())
    files = {"in.v": design.baseline}

    def yosys(script: str, result: str) -> str:
        run = run_yosys(script, files, cpu_limit_s=600)
        if run.returncode:
            raise YosysFailed(run.output[-2000:])
        return run.written[result].decode()

    read = f"read_verilog -sv in.v\n{chparam}hierarchy -top {design.top}\nproc\n"
    written = json.loads(yosys(f"{read}write_json ports.json", "ports.json"))
    ports = written["modules"][design.top]["ports"]
    edge = "negedge" if reset.active_low else "posedge"
    events = f"posedge {design.clock}" + (f" or {edge} {reset.name}" * reset.asynchronous)
    lines, pins = [], []
    for name, port in ports.items():
        width = len(port["bits"])
        lines.append(f"{port['direction']} [{width - 1}:0] {name};")
        if port["direction"] != side or name in (design.clock, reset.name) or not stages:
            pins.append(f".{name}({name})")
            continue
        lines.append(f"wire [{width - 1}:0] {name}_core; reg [{width * stages - 1}:0] {name}_q;")
        head, tail = (name, f"{name}_core") if side == "input" else (f"{name}_core", name)
        lines.append(
            f"always @({events}) if ({'!' * reset.active_low}{reset.name}) {name}_q <= 0; "
            f"else {name}_q <= {{{name}_q, {head}}};"
        )
        lines.append(f"assign {tail} = {name}_q[{width * stages - 1} -: {width}];")
        pins.append(f".{name}({name}_core)")
    body = "\n".join([*lines, f"{design.top} core({', '.join(pins)});"])
    files["wrap.v"] = f"module wrapped({', '.join(ports)});\n{body}\nendmodule\n"
    return yosys(
        f"{read}read_verilog wrap.v\nsynth -flatten -noabc -top wrapped\ndffunmap\n"
        f"abc -dff {retiming}\nopt_clean -purge\nwrite_verilog -noattr out.v",
        "out.v",
    )


def best_abc_mhz(flow: BuiltinFlow, design: Design, stages: int) -> float:
    speeds = []
    for side, retiming in itertools.product(("input", "output"), _RETIMINGS):
        # ABC's retiming aborts on some netlists.
        with suppress(YosysFailed):
            source = abc_retimed(design, stages, side, retiming)
            wrapped = design.model_copy(
                update={"top": "wrapped", "parameters": {}, "baseline": source}
            )
            speeds.append(flow.tier2(wrapped, source, FlowSettings()).fmax_mhz)
    return max(speeds)


def main() -> None:
    out, *rest = sys.argv[1:]
    overrides = [word for word in rest if "=" in word]
    names = [word for word in rest if "=" not in word]
    flow = BuiltinFlow(Setup(compose(overrides, "optimize")).cache, NANGATE45)
    print("| Design | Baseline MHz | Optimized MHz | Gain | Area um2 | Latency | Check | ABC MHz |")
    print("|---|--:|--:|--:|--:|--:|---|--:|")
    gains, abc_gains = [], []
    for name in names or sorted(path.parent.name for path in BUNDLED.glob("*/design.yaml")):
        design, folder = load_design(name), Path(out) / Path(name).name
        if not (folder / "summary.json").exists():
            optimize = [sys.executable, "-m", "evoharness", "optimize", name, "--out", str(folder)]
            subprocess.run([*optimize, *overrides], check=True, stdout=sys.stderr)
        best = json.loads((folder / "summary.json").read_text())["best_designs"][design.name]
        latency = max(best["latency"].values())
        abc_mhz = best_abc_mhz(flow, design, latency)
        gains.append(best["fmax_mhz"] / best["baseline_fmax_mhz"])
        abc_gains.append(abc_mhz / best["baseline_fmax_mhz"])
        print(
            f"| {design.name} | {best['baseline_fmax_mhz']:,.0f} | {best['fmax_mhz']:,.0f} "
            f"| {gains[-1]:.2f} | {best['baseline_area_um2']:,.0f} to {best['area_um2']:,.0f} "
            f"| +{latency} | {best['proof']} | {abc_mhz:,.0f} |",
            flush=True,
        )
    ours, theirs = map(statistics.geometric_mean, (gains, abc_gains))
    print(f"\nGeometric-mean gain: {ours:.2f}, and {theirs:.2f} by ABC's retiming.")


if __name__ == "__main__":
    main()
