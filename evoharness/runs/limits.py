"""The limits of a run, and how many more trials they allow."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import Field

from evoharness.declared import Declared
from evoharness.runs.history import History

RECENT = 12
"""The fewest trials behind an estimate of what the next will cost, once there are as many."""
_FORMS = {
    "trials": "{:,} trials",
    "minutes": "{:g} minutes",
    "cpu_hours": "{:g} CPU-hours",
    "usd": "${:g}",
    "trial_minutes": "{:g} minutes a trial",
}


class Limits(Declared):
    """The first one reached ends the run."""

    trials: int | None = Field(default=None, gt=0)
    minutes: float | None = Field(default=None, gt=0)
    cpu_hours: float | None = Field(default=None, gt=0)
    usd: float | None = Field(default=None, gt=0)
    trial_minutes: float | None = Field(default=None, gt=0)
    """Ends only the trial that takes longer. The pool of workers enforces it."""

    def describe(self) -> str:
        given = self.model_dump(exclude_none=True)
        return ", ".join(_FORMS[name].format(value) for name, value in given.items()) or "none"

    def share_used(self, trials: int, elapsed_s: float, cpu_s: float, usd: float) -> float:
        """Of the limit that is nearest its end."""
        used = {"trials": trials, "minutes": elapsed_s / 60, "cpu_hours": cpu_s / 3600, "usd": usd}
        shares = (used[name] / limit for name, limit in self if limit and name in used)
        return min(1, max(shares, default=0))


@dataclass(frozen=True)
class Budget:
    """The money of a run whose trials are cut off, and lost, if it ends under them."""

    left_usd: Callable[[float], float]
    """What new trials may use, given the cost that the journal shows."""
    untried_usd: float
    """What to allow for a trial before any has shown its cost."""

    def trial_usd(self, history: History) -> float:
        """The dearest trial so far, with a margin that shrinks as more are seen."""
        costs = [trial.cost_usd for trial in history.trials.values() if trial.values]
        return max(costs) * (1 + 1 / len(costs)) if costs else self.untried_usd

    def allows_another(self, history: History, running: int) -> bool:
        if not (running or any(trial.values for trial in history.trials.values())):
            # Only a trial can show what one costs.
            return True
        # The planner may pay for a proposal meanwhile. It adds to this mapping from its thread.
        asking_usd = max((p["cost_usd"] for p in [*history.proposals.values()]), default=0)
        wanted_usd = (running + 1) * self.trial_usd(history) + asking_usd
        return wanted_usd <= self.left_usd(history.cost_usd)


@dataclass(frozen=True)
class Allowance:
    left: int
    used: float
    """The share that is gone, of the limit that is nearest its end."""
    limit: str | None
    """The limit that will end the run, as far as can be told."""

    @property
    def exact(self) -> bool:
        return self.limit == "trials"


def describe_end(reason: str) -> str:
    """The reason in a journal's `end` row, as a clause."""
    return f"limits.{reason} was reached" if reason in Limits.model_fields else reason


def deadline_s(limits: Limits) -> float:
    """When trials must stop, so that the summary and the report also fit within the limit."""
    if limits.minutes is None:
        return math.inf
    return 60 * limits.minutes - min(3 * limits.minutes, 30)


def reached(history: History, limits: Limits, elapsed_s: float) -> str | None:
    """The limit that allows no trial to go on, if any."""
    if elapsed_s >= deadline_s(limits):
        return "minutes"
    if history.spent_cpu_s >= 3600 * (limits.cpu_hours or math.inf):
        return "cpu_hours"
    if history.cost_usd >= (limits.usd or math.inf):
        return "usd"
    # The planner keeps to the trial limit by itself, and its last steps must not race with the
    # last trials. Only a limit that was lowered on resuming can be overrun.
    lowered = len(history.trials) >= (limits.trials or math.inf) < len(history.orders)
    return "trials" if lowered else None


def allowance(history: History, limits: Limits, seen: int, elapsed_s: float) -> Allowance:
    """Only the time limit looks past `seen`: a run that the clock ends cannot repeat anyway."""
    ordered = len(history.orders)
    found = []
    if limits.trials is not None:
        found.append(Allowance(limits.trials - ordered, ordered / limits.trials, "trials"))
    if limits.minutes is not None and (finished := len(history.finished_at_s)):
        # Caches make trials cheaper as a run goes on, so only the latest say what is to come.
        # The first one's end also counts the time that the run took to start.
        recent = max(1, min(finished - 1, max(RECENT, finished // 8)))
        since_s = history.finished_at_s[finished - recent - 1] if recent < finished else 0.0
        each_s = (history.finished_at_s[finished - 1] - since_s) / recent
        by_time = _estimate("minutes", deadline_s(limits), elapsed_s, each_s, ordered - finished)
        # Unused time is worth nothing, so until the deadline there is room for one more pair.
        found += (replace(estimate, left=max(estimate.left, 2)) for estimate in by_time)
    if seen and (limits.cpu_hours or (limits.usd and history.cost_usd)):
        trials = [history.trials[index] for index in range(seen)]
        latest = trials[-max(RECENT, seen // 4) :]
        if limits.cpu_hours:
            spent_s = sum(trial.spent_cpu_s for trial in trials)
            each_s = sum(trial.spent_cpu_s for trial in latest) / len(latest)
            found += _estimate(
                "cpu_hours", 3600 * limits.cpu_hours, spent_s, each_s, ordered - seen
            )
        if limits.usd:
            asking_usd = sum(p["cost_usd"] for p in history.proposals.values() if p["trial"] < seen)
            spent_usd = asking_usd + sum(trial.cost_usd for trial in trials)
            mean_usd = sum(trial.cost_usd for trial in latest) / len(latest)
            each_usd = asking_usd / seen + mean_usd
            # The last trial must fit even if it is a dear one.
            spent_usd += max(trial.cost_usd for trial in trials) - mean_usd
            found += _estimate("usd", limits.usd, spent_usd, each_usd, ordered - seen)
    if not found:
        # With no end in sight, plan as if the run were never more than half over.
        left = max(ordered, 1000)
        return Allowance(left, ordered / (ordered + left), None)
    return min(found, key=lambda candidate: candidate.left)


def _estimate(name: str, limit: float, spent: float, each: float, running: int) -> list[Allowance]:
    if each <= 0:
        return []
    return [
        Allowance(int((limit - spent) / each) - running, (spent + running * each) / limit, name)
    ]
