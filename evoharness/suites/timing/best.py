"""The best designs that a run found, and their files."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evoharness.eda_flow.judge import Judged
from evoharness.files import write_whole
from evoharness.runs.journal import JOURNAL, replay


def fastest_sources(folder: Path, count: int) -> dict[str, list[str]]:
    """For each design, the texts of its `count` fastest deep-checked rewrites, fastest first."""
    found: dict[str, dict[str, float]] = defaultdict(dict)

    def note(row: dict[str, Any], _offset: int) -> None:
        for attempt in row["attempts"] if row["kind"] == "trial" else ():
            if attempt.get("proof"):
                found[attempt["design"]][attempt["source"]] = attempt["fmax_mhz"]

    replay(folder / JOURNAL, note)
    return defaultdict(
        list,
        {
            design: [
                (folder / "texts" / name).read_bytes().decode()
                for name in sorted(speeds, key=lambda name: (-speeds[name], name))[:count]
            ]
            for design, speeds in found.items()
        },
    )


def fastest(designs: Sequence[Judged]) -> Judged:
    """Of those that the gate accepted; the first one on a tie."""
    return min((d for d in designs if d.verdict.accepted), key=lambda d: d.timing.period_ns)


def write_design(folder: Path, before: Judged, after: Judged) -> dict[str, Any]:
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
