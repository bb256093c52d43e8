"""Ends a search whose trials only make designs that it has already seen."""

from evoharness.runs.limits import Allowance
from evoharness.search.step import Step

STALL_TRIALS = 150
"""With no new design. It is at least half of all the trials so far, too."""


def end_if_stalled(step: Step) -> None:
    """Such trials are cheap, so half as many again are left for confirmation and held-out tasks."""
    limits, ordered = step.history.limits, len(step.history.orders)
    stalled_under, end = step.common.stalled or (None, 0)
    if stalled_under != limits:
        # A run that goes on with other limits is given a new chance.
        if not _has_stalled(step, since=end):
            return
        end = ordered + ordered // 2
        step.common.stalled = limits, end
    if end - ordered < step.allowance.left:
        step.allowance = Allowance(end - ordered, ordered / end, "trials")
        step.finished = "its trials had stopped finding new designs"


def _has_stalled(step: Step, since: int) -> bool:
    if step.seen < since + STALL_TRIALS or step.history.trials[step.seen - 1].designs is None:
        return False
    seen, latest = set[str](), since
    for number, trial in enumerate(step.trials()):
        if not seen.issuperset(designs := trial.designs or ()):
            seen.update(designs)
            latest = max(latest, number)
    return step.seen - latest > max(STALL_TRIALS, step.seen // 2)
