"""The best designs that a run found: their files, and their sign-off by a routing flow."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.tools.process import ToolError
from evoharness.files import write_whole
from evoharness.runs.executors.child import WorkerLost
from evoharness.runs.executors.local import LocalPool
from evoharness.runs.journal import JOURNAL, read_text, replay
from evoharness.runs.suite import StopRun
from evoharness.suites.setup import Setup
from evoharness.suites.timing.wording import describe_gain

Figures = dict[str, object]
"""One design's entry in `summary.json`."""


def fastest_sources(folder: Path, count: int) -> dict[str, list[str]]:
    """For each design, the texts of its `count` fastest deep-checked rewrites, fastest first."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for row, _ in replay(folder / JOURNAL):
        for attempt in row["attempts"] if row["kind"] == "trial" else ():
            if attempt.get("proof"):
                found[attempt["design"]][attempt["source"]] = attempt["fmax_mhz"]
    sources = defaultdict(list)
    for design, speeds in found.items():
        names = sorted(speeds, key=lambda name: (-speeds[name], name))[:count]
        sources[design] = [read_text(folder, name) for name in names]
    return sources


def fastest(designs: Sequence[Judged]) -> Judged:
    """Of those that the gate accepted; the first one on a tie."""
    return min((d for d in designs if d.verdict.accepted), key=lambda d: d.timing.period_ns)


def write_design(folder: Path, before: Judged, after: Judged) -> Figures:
    """Leave `best.v` with its timing and the original's, and return the figures for a summary."""
    write_whole(folder / "best.v", after.source)
    for name, judged in (("before", before), ("after", after)):
        timing = {key: value for key, value in asdict(judged.timing).items() if key != "netlist"}
        write_whole(folder / f"{name}.json", json.dumps(timing))
    return {
        "fmax_mhz": after.timing.fmax_mhz,
        "baseline_fmax_mhz": before.timing.fmax_mhz,
        "area_um2": after.timing.area_um2,
        "baseline_area_um2": before.timing.area_um2,
        "latency": after.verdict.latency,
        "hold_slack_ns": after.timing.hold_slack_ns,
        "flow": after.timing.flow,
        "label": after.timing.label,
        "proof": after.verdict.proof,
        "warnings": list(after.verdict.warnings),
    }


def sign_off(setup: Setup, judge: Judge, sources: Sequence[str], folder: Path) -> Figures:
    """The baseline is routed too, so that a routed figure is compared only with another."""
    config, say = setup.config, setup.display.say
    routed = replace(judge, flow=setup.signoff_flow)
    name, sources = judge.design.name, [judge.design.baseline, *sources[: config.signoff.designs]]
    say(f"Signing off {name}: {len(sources)} designs through {routed.flow.name}")
    with closing(LocalPool(routed.check, config.workers)) as pool:
        futures = [pool.submit(source) for source in sources]
        try:
            designs = [future.result() for future in futures]
        except (ToolError, WorkerLost) as error:
            raise StopRun(f"a tool failed in the sign-off of {name}: {error}") from error
    refusals = [design.verdict.reason for design in designs if not design.verdict.accepted]
    for reason in refusals:
        say(f"Refused at sign-off: {reason}")
    if not designs[0].verdict.accepted:
        return {"refused": refusals}
    say(f"{name}, signed off: {describe_gain(designs[0], fastest(designs))}")
    return write_design(folder, designs[0], fastest(designs)) | {"refused": refusals}
