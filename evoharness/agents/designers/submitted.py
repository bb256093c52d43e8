"""How an agent's text meets the judge: in the form in which it would be handed over."""

from collections.abc import Sequence

from evoharness.eda_flow.frontend.guard import guard_parameters
from evoharness.eda_flow.gate.verdict import Verdict
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.runs.suite import text_id


def guarded_tier1(
    judge: Judge, source: str, certificate: str = "", moves: Sequence[str] = ()
) -> Judged:
    """Tier 1 of `source` with its parameters guarded, so that the file kept is the one judged.

    What local `moves` alone have made needs no guard.
    """
    if Plan.of(moves).is_local:
        return judge.tier1(source, certificate)
    try:
        guarded = guard_parameters(judge.design, source, judge.cache)
    except Refusal as refusal:
        return Judged(source, Verdict(False, refusal.stage, str(refusal)))
    return judge.tier1(guarded, certificate)


def design_id(judged: Judged) -> str:
    """Names a design by its synthesised netlist, which no comment, layout or renaming changes."""
    return text_id(judged.quick_timing.netlist or judged.verdict.screened)


def guarded_check(
    judge: Judge, source: str, certificate: str = "", moves: Sequence[str] = ()
) -> Judged:
    """The same through every step. A start, or a design of an older release, has no guard yet."""
    return judge.deep(judge.tier2(guarded_tier1(judge, source, certificate, moves)))
