"""The files that `optimize` leaves."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict

from evoharness.display import command, short
from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.design import BUNDLED_PREFIX, Design
from evoharness.eda_flow.flows.constraints import handed_over_sdc, sdc
from evoharness.eda_flow.frontend.constrained import constraints_of
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.registers import read_registers
from evoharness.eda_flow.judge import Judged
from evoharness.eda_flow.rewrites.regions.advice import Advice, advise
from evoharness.files import NotOurs
from evoharness.suites.optimize.handover import Handover
from evoharness.suites.optimize.history import OptimizeHistory
from evoharness.suites.optimize.patches import PATCH, describe_front, write_front, write_patch
from evoharness.suites.outputs import Results, claim
from evoharness.suites.setup import OptimizeSetup
from evoharness.suites.timing.attempt import moves_of
from evoharness.suites.timing.best import DESIGN_FILES, sign_off, write_design
from evoharness.suites.timing.certificates import write_certified
from evoharness.suites.timing.wording import describe_gain, describe_path, describe_technology

_FILES = (*DESIGN_FILES, PATCH, "constraints.sdc", "result.txt", "summary.json")
OUTPUTS = (*_FILES, "front/original.v", "signoff")
_PATTERNS = (
    *_FILES,
    *(f"signoff/{file}" for file in DESIGN_FILES),
    *("front/original.v", "front/attempt_*[0-9].v", "front/attempt_*[0-9].certificate.json"),
    "front/attempt_*[0-9].patch",
)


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
    setup: OptimizeSetup, history: OptimizeHistory, handover: Handover, ended_by: str
) -> None:
    config, folder, designs = setup.config, setup.folder, handover.designs
    design, cache, kept = designs.judge.design, designs.judge.cache, handover.front()
    best = next(iter(kept.values()))
    before, after = designs.original, designs.judged[best]
    winner = None if best is None else history.attempts[best]
    outputs = setup.outputs
    claim_results(setup, design)
    front = write_front(outputs, designs, kept)
    figures = write_design(outputs, "", before, after)
    patch, about_patch = write_patch(outputs, design, after)
    paths = ((path.start, path.end, path.period_ns) for path in before.timing.paths)
    advice = advise(design, paths, cache)
    flow = [o for o in config.overrides if o.lstrip("+").startswith(("flow=", "flow."))]
    accept = ["accept=simulated"] if config.accept == "simulated" else []
    check = command("check", config.design, short(folder / "best.v"), *flow, *accept)
    summary = {
        "best_designs": {design.name: figures | {"path": "best.v"}},
        "design": config.design,
        "accept": config.accept,
        "improved": winner is not None,
        "moves": moves_of(winner) if winner else [],
        "patch": patch,
        "noise": None if designs.best is None else handover.noise,
        "front": front,
        "slow_paths": list(map(asdict, advice)),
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
        lines += [f"Evidence: {after.verdict.reason}", about_patch]
    if designs.best is not None:
        lines.append(_describe_noise(handover, after))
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
    if cap_um2 := config.optimize.max_area_um2:
        over = ", and the original is over that" * (before.timing.area_um2 > cap_um2)
        lines.append(f"No new design of over {cap_um2:,.0f} um2 was kept{over}.")
    lines += ["", *describe_front(front, after.timing.label)]
    ending = ["", f"Repeat the result with: {check}"]
    more = f"All slow paths, and the critical ones cell by cell: {short(folder / 'result.txt')}"
    setup.display.say("\n".join(["", *lines, *_describe_advice(advice[:1]), *ending, more]))
    lines += [*_describe_advice(advice), *ending]
    lines += ["\nBefore", describe_path(before.timing), "\nAfter", describe_path(after.timing)]
    outputs.write({"result.txt": "\n".join(lines) + "\n"})
    registers = read_registers(design, elaborate(design, after.verdict.screened, cache), cache)
    constraints = constraints_of(design, cache, designs.judge.technology.times)
    text = handed_over_sdc(design, constraints, after.timing.period_ns, registers)
    outputs.write({"constraints.sdc": text})
    if config.signoff.designs:
        rewrites = [designs.judged[name] for name in kept.values() if name is not None]
        signed = sign_off(setup, designs.judge, rewrites, "signoff/")
        summary["signoff"] = {design.name: signed}
    outputs.write({"summary.json": json.dumps(summary, indent=2) + "\n"})


def _describe_noise(handover: Handover, after: Judged) -> str:
    designs = handover.designs
    fastest = designs.judged[designs.best].timing.fmax_mhz
    said = f"Noise: the same logic in another order moves the clock by about {handover.noise:.0%}."
    if fastest > after.timing.fmax_mhz:
        said += f" A design at {fastest:,.0f} MHz is not handed over: that may be all of its lead."
    return said


def _describe_advice(advice: Sequence[Advice]) -> Iterator[str]:
    for path in advice:
        yield f"\nSlow in the original: {path.start} -> {path.end}, {path.period_ns:.3f} ns"
        yield from (f"  {line.place}: {line.text}" for line in path.lines)
        yield f"  Cure: {path.cure}"
