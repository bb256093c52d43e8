"""How a measured design is put into words, the same in every command."""

from evoharness.eda_flow.flows.timing import Timing
from evoharness.eda_flow.judge import Judged

UNPROVED = "simulated, not proved"


def describe_design(judged: Judged) -> str:
    timing = judged.timing
    added = ", ".join(f"{group} +{cycles}" for group, cycles in judged.verdict.latency.items())
    return (
        f"{timing.fmax_mhz:,.0f} MHz ({timing.label}, flow {timing.flow}), "
        f"{timing.area_um2:,.0f} um2, {timing.cells:,} cells of {timing.technology}, "
        f"latency {added}"
    )


def describe_technology(*names: str) -> str:
    listed = " and ".join(dict.fromkeys(names))
    return f"Timed with the standard cells of {listed}. The result is not meant for FPGAs."


def describe_gain(before: Judged, after: Judged) -> str:
    if after.timing.period_ns >= before.timing.period_ns:
        return f"nothing beat the original, which runs at {describe_design(before)}"
    proof = "proved equivalent" if after.verdict.proof == "proved" else UNPROVED
    ratio = after.timing.fmax_mhz / before.timing.fmax_mhz
    return f"{before.timing.fmax_mhz:,.0f} -> {describe_design(after)}; {ratio:.2f}x; {proof}"


def describe_step(before: Judged, after: Judged) -> str:
    """For an attempt's record, and so for its lesson."""
    old, new = before.timing, after.timing
    return (
        f"{old.fmax_mhz:,.0f} to {new.fmax_mhz:,.0f} MHz, "
        f"{old.area_um2:,.0f} to {new.area_um2:,.0f} um2, {new.label}"
    ) + ("" if after.verdict.proof == "proved" else f"; {UNPROVED}")


def describe_path(timing: Timing) -> str:
    if not timing.paths:
        return "Critical path: none"
    path = timing.paths[0]
    steps = (f"  {step.arrival_ns:7.3f} ns  {step.cell:<12} {step.name}" for step in path.steps)
    return "\n".join([f"Critical path: {path.start} -> {path.end}", *steps])


def describe_check(judged: Judged, target_mhz: float) -> str:
    verdict = judged.verdict
    if not verdict.accepted:
        hint = "\nTo take a design that is not proved, add accept=simulated."
        return f"Refused ({verdict.stage}): {verdict.reason}" + hint * (verdict.stage == "proof")
    timing = judged.timing
    slack = f"Slack at {target_mhz:,.0f} MHz: {timing.slack_ns(target_mhz):+.3f} ns"
    if timing.hold_slack_ns is not None:
        slack += f"; hold slack {timing.hold_slack_ns:+.3f} ns"
    accepted = "Accepted" if verdict.proof == "proved" else f"Accepted ({UNPROVED})"
    lines = [f"{accepted}: {verdict.reason}", describe_design(judged), slack, describe_path(timing)]
    lines.append(describe_technology(timing.technology))
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in verdict.warnings)])
