"""The files that `optimize` leaves."""

import json
from pathlib import Path

from evoharness.display import command, short
from evoharness.eda_flow.flows.constraints import sdc
from evoharness.files import write_whole
from evoharness.runs.suite import text_id
from evoharness.suites.optimize.designs import KeptDesigns
from evoharness.suites.optimize.history import OptimizeHistory
from evoharness.suites.setup import OptimizeSetup
from evoharness.suites.timing.attempt import moves_of
from evoharness.suites.timing.best import Figures, sign_off, write_design
from evoharness.suites.timing.wording import describe_gain, describe_path

OUTPUTS = (
    "best.v", "constraints.sdc", "result.txt", "summary.json", "before.json", "after.json",
    "front", "signoff",
)  # fmt: skip
_FRONT_LINE = "{fmax_mhz:8,.0f}  {area_um2:8,.0f}  {latency:7}  {proof:<9}  {path}"


def write_results(
    setup: OptimizeSetup, history: OptimizeHistory, designs: KeptDesigns, ended_by: str
) -> None:
    config, folder, design = setup.config, setup.folder, designs.judge.design
    before, after = designs.original, designs.judged[designs.best]
    winner = None if designs.best is None else history.attempts[designs.best]
    front = _write_front(folder, history, designs)
    flow = [o for o in config.overrides if o.lstrip("+").startswith(("flow=", "flow."))]
    check = command("check", config.design, short(folder / "best.v"), *flow)
    summary = {
        "best_designs": {design.name: write_design(folder, before, after) | {"path": "best.v"}},
        "improved": winner is not None,
        "moves": moves_of(winner) if winner else [],
        "front": front,
        "attempts": len(history.trials),
        "ended_by": ended_by,
        "cost_usd": setup.team.spent_usd(history.cost_usd),
        "spent_cpu_s": history.spent_cpu_s,
        "check": check,
    }
    lines = [f"Ended after {len(history.trials)} attempts: {ended_by}."]
    lines.append(f"{design.name}: {describe_gain(before, after)}")
    if winner:
        lines.append(f"Moves: {winner['moves'] or winner['goal']}")
        lines.append(f"Evidence: {after.verdict.reason}")
    lines += (f"Warning: {warning}" for warning in after.verdict.warnings)
    lines += (
        f"Dropped: the design of attempt {name} is now refused: {judged.verdict.reason}"
        for name, judged in dict(designs.judged).items()
        if not judged.verdict.accepted
    )
    if (target_mhz := config.optimize.target_mhz) and after.timing.fmax_mhz < target_mhz:
        lines.append(f"The target of {target_mhz:,.0f} MHz was not reached.")
    lines.append(f"\nFront ({after.timing.label}):\n     MHz       um2  latency  check      file")
    lines += (_FRONT_LINE.format(**entry) for entry in front)
    lines.append(f"\nRepeat the result with: {check}")
    setup.display.say("\n".join(["", *lines, f"Critical paths: {short(folder / 'result.txt')}"]))
    lines += ["\nBefore", describe_path(before.timing), "\nAfter", describe_path(after.timing)]
    write_whole(folder / "result.txt", "\n".join(lines) + "\n")
    write_whole(folder / "constraints.sdc", sdc(design, after.timing.period_ns))
    if config.signoff.designs:
        sources = [designs.judged[n].source for n in designs.front.values() if n is not None]
        signed = sign_off(setup, designs.judge, sources, folder / "signoff")
        summary["signoff"] = {design.name: signed}
    write_whole(folder / "summary.json", json.dumps(summary, indent=2) + "\n")


def _write_front(folder: Path, history: OptimizeHistory, designs: KeptDesigns) -> list[Figures]:
    for trial_id, attempt in history.attempts.items():
        # A design that has left the front leaves the folder too, unless the user has edited it.
        old = folder / f"front/attempt_{trial_id}.v"
        if old.is_file() and text_id(old.read_text("utf-8", "replace")) == attempt.get("source"):
            old.unlink()
    rows = []
    for point, name in designs.front.items():
        judged = designs.judged[name]
        path = "front/original.v" if name is None else f"front/attempt_{name}.v"
        write_whole(folder / path, judged.source)
        proof = "original" if name is None else judged.verdict.proof
        rows.append(point._asdict() | {"proof": proof, "path": path})
    return rows
