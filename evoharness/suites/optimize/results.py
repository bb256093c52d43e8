"""The files that `optimize` leaves."""

import json
from contextlib import suppress
from pathlib import Path

from evoharness.display import command, short
from evoharness.eda_flow.design import certificate_path
from evoharness.eda_flow.flows.constraints import sdc
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.guard import guard_parameters
from evoharness.eda_flow.frontend.registers import read_registers
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.refusal import Refusal
from evoharness.files import write_whole
from evoharness.runs.journal import read_text
from evoharness.runs.rows import Attempt
from evoharness.runs.suite import text_id
from evoharness.suites.optimize.designs import KeptDesigns
from evoharness.suites.optimize.history import OptimizeHistory
from evoharness.suites.setup import OptimizeSetup
from evoharness.suites.timing.attempt import moves_of
from evoharness.suites.timing.best import Figures, sign_off, write_design
from evoharness.suites.timing.certificates import write_certified
from evoharness.suites.timing.wording import describe_gain, describe_path

OUTPUTS = (
    "best.v", "best.certificate.json", "constraints.sdc", "result.txt", "summary.json",
    "before.json", "after.json", "front", "signoff",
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
    accept = ["accept=simulated"] if config.accept == "simulated" else []
    check = command("check", config.design, short(folder / "best.v"), *flow, *accept)
    summary = {
        "best_designs": {design.name: write_design(folder, before, after) | {"path": "best.v"}},
        "accept": config.accept,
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
    refusals = [
        judged.verdict.stage for judged in designs.judged.values() if not judged.verdict.accepted
    ]
    refusals += (a.get("stage", "") for a in history.attempts.values() if a["outcome"] == "refused")
    if config.accept == "proved" and (unproved := refusals.count("proof")):
        lines.append(f"Not proved, so not kept: {unproved} of the designs. See accept=simulated.")
    if (target_mhz := config.optimize.target_mhz) and after.timing.fmax_mhz < target_mhz:
        lines.append(f"The target of {target_mhz:,.0f} MHz was not reached.")
    lines.append(f"\nFront ({after.timing.label}):\n     MHz       um2  latency  check      file")
    lines += (_FRONT_LINE.format(**entry) for entry in front)
    lines.append(f"\nRepeat the result with: {check}")
    setup.display.say("\n".join(["", *lines, f"Critical paths: {short(folder / 'result.txt')}"]))
    lines += ["\nBefore", describe_path(before.timing), "\nAfter", describe_path(after.timing)]
    write_whole(folder / "result.txt", "\n".join(lines) + "\n")
    cache = designs.judge.cache
    registers = read_registers(design, elaborate(design, after.verdict.screened, cache), cache)
    constraints = sdc(
        design, after.timing.period_ns, through_controls=registers.has_driven_controls
    )
    write_whole(folder / "constraints.sdc", constraints)
    if config.signoff.designs:
        rewrites = [designs.judged[name] for name in designs.front.values() if name is not None]
        signed = sign_off(setup, designs.judge, rewrites, folder / "signoff")
        summary["signoff"] = {design.name: signed}
    write_whole(folder / "summary.json", json.dumps(summary, indent=2) + "\n")


def _write_front(folder: Path, history: OptimizeHistory, designs: KeptDesigns) -> list[Figures]:
    for trial_id, attempt in history.attempts.items():
        # A design that has left the front leaves the folder too, unless the user has edited it.
        old = folder / f"front/attempt_{trial_id}.v"
        if old.is_file() and _is_as_written(old, attempt, designs.judge):
            old.unlink()
            certificate_path(old).unlink(missing_ok=True)
    rows = []
    for point, name in designs.front.items():
        judged = designs.judged[name]
        path = "front/original.v" if name is None else f"front/attempt_{name}.v"
        write_certified(folder / path, judged)
        proof = "original" if name is None else judged.verdict.proof
        rows.append(point._asdict() | {"proof": proof, "path": path})
    return rows


def _is_as_written(file: Path, attempt: Attempt, judge: Judge) -> bool:
    """A design of an older release is stored without the guard that its file may have."""
    text = file.read_bytes().decode(errors="replace")
    if text_id(text) == attempt.get("source"):
        return True
    with suppress(KeyError, Refusal):
        stored = read_text(file.parents[1], attempt["source"])
        return text == guard_parameters(judge.design, stored, judge.cache)
    return False
