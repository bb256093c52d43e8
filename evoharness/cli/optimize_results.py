"""The files that `optimize` leaves."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from evoharness.cli.config import Config
from evoharness.cli.signoff import sign_off
from evoharness.cli.stopping import command, short
from evoharness.cli.wording import describe_gain, describe_path
from evoharness.eda_flow.flows.constraints import sdc
from evoharness.files import write_whole
from evoharness.suites.timing.best import write_design
from evoharness.suites.timing.optimizer import Optimizer

OUTPUTS = (
    "best.v",
    "constraints.sdc",
    "result.txt",
    "summary.json",
    "before.json",
    "after.json",
    "front",
    "signoff",
)


def write_results(
    config: Config, folder: Path, optimizer: Optimizer, ended_by: str, cost_usd: float
) -> None:
    design, progress = optimizer.judge.design, optimizer.progress
    before, after = optimizer.start, optimizer.design(progress.base)
    front = _write_front(folder, optimizer)
    flow = [o for o in config.overrides if o.lstrip("+").startswith(("flow=", "flow."))]
    check = command("check", (config.model_extra or {})["design"], short(folder / "best.v"), *flow)
    best = write_design(folder, before, after) | {"path": "best.v"}
    summary = {
        "best_designs": {design.name: best},
        "improved": progress.best is not None,
        "moves": progress.best["lesson"]["moves"] if progress.best else [],
        "front": front,
        "attempts": len(progress.attempts),
        "ended_by": ended_by,
        "cost_usd": cost_usd,
        "spent_cpu_s": progress.total("spent_cpu_s"),
        "check": check,
    }
    lines = [f"Ended after {len(progress.attempts)} attempts: {ended_by}."]
    lines.append(f"{design.name}: {describe_gain(before, after)}")
    if progress.best:
        lines.append(f"Moves: {progress.best['moves'] or progress.best['goal']}")
        lines.append(f"Evidence: {after.verdict.reason}")
    lines += (f"Warning: {warning}" for warning in after.verdict.warnings)
    if optimizer.goal.target_mhz and after.timing.fmax_mhz < optimizer.goal.target_mhz:
        lines.append(f"The target of {optimizer.goal.target_mhz:,.0f} MHz was not reached.")
    lines.append(f"\nFront ({after.timing.label}):\n     MHz       um2  latency  check      file")
    lines += (
        "{fmax_mhz:8,.0f}  {area_um2:8,.0f}  {latency:7}  {proof:<9}  {path}".format(**row)
        for row in front
    )
    lines.append(f"\nRepeat the result with: {check}")
    print("", *lines, f"Critical paths: {short(folder / 'result.txt')}", sep="\n")
    lines += ["\nBefore", describe_path(before.timing), "\nAfter", describe_path(after.timing)]
    write_whole(folder / "result.txt", "\n".join(lines) + "\n")
    write_whole(folder / "constraints.sdc", sdc(design, after.timing.period_ns))
    if config.signoff.designs:
        sources = [optimizer.design(i).source for i in optimizer.front().values() if i is not None]
        signed = sign_off(config, optimizer.judge, sources, folder / "signoff")
        summary["signoff"] = {design.name: signed}
    write_whole(folder / "summary.json", json.dumps(summary, indent=2) + "\n")


def _write_front(folder: Path, optimizer: Optimizer) -> list[dict[str, Any]]:
    rows = []
    for point, index in optimizer.front().items():
        if index is None:
            path, source, proof = "front/original.v", optimizer.start.source, "original"
        else:
            attempt = optimizer.progress.attempt(index)
            path, proof = f"front/attempt_{index}.v", attempt["proof"]
            source = optimizer.journal.read_text(attempt["source"])
        write_whole(folder / path, source)
        rows.append({**point._asdict(), "proof": proof, "path": path})
    return rows
