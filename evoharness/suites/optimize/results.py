"""The files that `optimize` leaves."""

import json
from contextlib import suppress

from evoharness.display import command, short
from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.design import BUNDLED_PREFIX, Design
from evoharness.eda_flow.flows.constraints import handed_over_sdc, sdc
from evoharness.eda_flow.frontend.constrained import constraints_of
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.registers import read_registers
from evoharness.eda_flow.judge import Judged
from evoharness.files import NotOurs, Outputs
from evoharness.suites.optimize.designs import KeptDesigns
from evoharness.suites.optimize.history import OptimizeHistory
from evoharness.suites.outputs import Results, claim
from evoharness.suites.setup import OptimizeSetup
from evoharness.suites.timing.attempt import moves_of
from evoharness.suites.timing.best import DESIGN_FILES, Figures, sign_off, write_design
from evoharness.suites.timing.certificates import certificate_name, write_certified
from evoharness.suites.timing.wording import describe_gain, describe_path, describe_technology

_FILES = (*DESIGN_FILES, "constraints.sdc", "result.txt", "summary.json")
OUTPUTS = (*_FILES, "front", "signoff")
_PATTERNS = (
    *_FILES,
    *(f"signoff/{file}" for file in DESIGN_FILES),
    *("front/original.v", "front/attempt_*[0-9].v", "front/attempt_*[0-9].certificate.json"),
)
_FRONT_LINE = "{fmax_mhz:8,.0f}  {area_um2:8,.0f}  {latency:7}  {proof:<9}  {path}"


def claim_results(setup: OptimizeSetup, design: Design) -> None:
    """Refuse now, and not after the work, if a file of the user's is in the way."""
    known = [design.baseline]
    with suppress(OSError, ValueError, LookupError, TypeError):
        timed = json.loads((setup.folder / "after.json").read_bytes())
        default = Constraints.default(setup.technology.times, design.clock)
        known.append(sdc(design, default, timed["period_ns"], {}))
    claim(setup.outputs, Results(_PATTERNS, known))


def update_best(setup: OptimizeSetup, best: Judged) -> None:
    """An edit made while attempts are under way stops none of them. `write_results` names it."""
    with suppress(NotOurs):
        write_certified(setup.outputs, "best.v", best)


def write_results(
    setup: OptimizeSetup, history: OptimizeHistory, designs: KeptDesigns, ended_by: str
) -> None:
    config, folder, design = setup.config, setup.folder, designs.judge.design
    before, after = designs.original, designs.judged[designs.best]
    winner = None if designs.best is None else history.attempts[designs.best]
    outputs = setup.outputs
    claim_results(setup, design)
    front = _write_front(outputs, designs)
    figures = write_design(outputs, "", before, after)
    flow = [o for o in config.overrides if o.lstrip("+").startswith(("flow=", "flow."))]
    accept = ["accept=simulated"] if config.accept == "simulated" else []
    check = command("check", config.design, short(folder / "best.v"), *flow, *accept)
    summary = {
        "best_designs": {design.name: figures | {"path": "best.v"}},
        "design": config.design,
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
    title = config.design if config.design.startswith(BUNDLED_PREFIX) else design.name
    lines.append(f"{title}: {describe_gain(before, after)}")
    if winner:
        lines.append(f"Moves: {winner['moves'] or winner['goal']}")
        lines.append(f"Evidence: {after.verdict.reason}")
    lines.append(describe_technology(after.timing.technology))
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
    outputs.write({"result.txt": "\n".join(lines) + "\n"})
    cache = designs.judge.cache
    registers = read_registers(design, elaborate(design, after.verdict.screened, cache), cache)
    constraints = constraints_of(design, cache, designs.judge.technology.times)
    text = handed_over_sdc(design, constraints, after.timing.period_ns, registers)
    outputs.write({"constraints.sdc": text})
    if config.signoff.designs:
        rewrites = [designs.judged[name] for name in designs.front.values() if name is not None]
        signed = sign_off(setup, designs.judge, rewrites, "signoff/")
        summary["signoff"] = {design.name: signed}
    outputs.write({"summary.json": json.dumps(summary, indent=2) + "\n"})


def _write_front(outputs: Outputs, designs: KeptDesigns) -> list[Figures]:
    """A design that has left the front leaves the folder too, unless the user has edited it."""
    rows, files = [], {}
    for point, name in designs.front.items():
        judged = designs.judged[name]
        file = "original.v" if name is None else f"attempt_{name}.v"
        files[file] = judged.source
        if judged.certificate:
            files[certificate_name(file)] = judged.certificate
        proof = "original" if name is None else judged.verdict.proof
        rows.append(point._asdict() | {"proof": proof, "path": f"front/{file}"})
    outputs.write_folder("front", files)
    return rows
