"""Records a verdict, with its intervals and the sentence that explains it."""

from collections.abc import Mapping
from typing import Any

from evoharness.runs.rows import DecisionRow, Interval, RouterRow, Verdict
from evoharness.search.router import Policy, Rule, assign, in_force, members_of, policy_id
from evoharness.search.step import Step


def decide(
    step: Step, policy: Policy, verdict: Verdict, objective: str, reason: str, **evidence: Any
) -> None:
    """A promoted policy replaces the one in force."""
    history, rule = step.history, policy if isinstance(policy, Rule) else None
    decision = DecisionRow(
        kind="decision",
        trial=step.seen,
        subject="router" if rule else "genome",
        challenger=policy_id(policy),
        champion=history.champion_id,
        verdict=verdict,
        objective=objective,
        evidence=evidence | {"against": policy_id(in_force(history))},
        reason=reason,
    )
    step.rows.append(decision)
    if verdict == "promoted" and (rule or history.router):
        step.rows.append(
            RouterRow(
                kind="router",
                trial=step.seen,
                members=members_of(policy),
                choices=assign(policy, history.run["tasks"]),
                rule=vars(rule) if rule else None,
            )
        )


def describe(policy: Policy) -> str:
    return f"routing among {len(policy.members)} harnesses" if isinstance(policy, Rule) else policy


def with_bound(interval: Interval, sign: float, least_gain: float) -> Interval:
    """With the test's own bound on the side that it tests, so that the two always agree."""
    gain = sign * interval["mean"]
    least = min(least_gain, gain)
    most = gain + max(gain - least, interval["high"] - interval["mean"])
    low, high = sorted((sign * least, sign * most))
    return Interval(mean=interval["mean"], low=low, high=high)


def describe_change(name: str, gain: Interval) -> str:
    if gain["high"] - gain["low"] <= 1e-3 * abs(gain["mean"]):
        return f"{name} changes by {gain['mean']:+.3g} in every pair"
    return f"{name} changes by {gain['mean']:+.3g} ({gain['low']:+.3g} to {gain['high']:+.3g})"


def describe_losses(worst: Mapping[str, float]) -> str:
    losses = [f"{loss:.3g} in {name}" for name, loss in worst.items() if loss > 1e-12]
    if losses:
        return f". The largest mean losses that are not ruled out: {', '.join(losses)}"
    return f". The pairs show no mean loss in {', '.join(worst)}" if worst else ""
