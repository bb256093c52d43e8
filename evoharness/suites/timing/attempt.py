"""One attempt: an agent submits a design, and the gate and the flow judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evoharness.agents.designers.designer import Brief, Designer, Lesson, Submission
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.tools.meter import metered
from evoharness.eda_flow.tools.process import ToolError
from evoharness.runs.rows import Attempt
from evoharness.runs.suite import Genome, text_id
from evoharness.suites.timing.front import Point


@dataclass(frozen=True)
class Made:
    """An attempt's record, with what is too large for the journal."""

    attempt: Attempt
    texts: Sequence[str]
    deep_checked: Judged | None
    """The design, if it passed the deep check. Every improvement has."""
    spent_cpu_s: float


def make_attempt(
    designer: Designer,
    genome: Genome,
    brief: Brief,
    max_area_um2: float | None = None,
    front: Sequence[Point] | None = None,
) -> Made:
    """With a `front`, a design that would join it gets the deep check even if it is no faster."""
    submission, judged = Submission("exhausted"), None
    with metered() as meter:
        try:
            submission = designer.submit(genome, brief)
            found = Attempt(outcome=submission.outcome, reason=submission.diagnosis)
            if submission.outcome == "submitted":
                judged, found = _judge(submission.source, genome, brief, max_area_um2, front)
                found["stage"] = judged.verdict.stage
        except ToolError as error:
            found = Attempt(outcome="tool_error", reason=str(error))
    attempt = Attempt(
        index=0,
        design=brief.judge.design.name,
        family=brief.family,
        moves=", ".join(submission.moves),
        goal=submission.goal,
        diagnosis=submission.diagnosis,
        improved=False,
        cpu_s=meter.charged_s,
        cost_usd=submission.cost_usd,
    )
    texts = []
    for name in ("source", "transcript", "activation"):
        if text := getattr(submission, name):
            attempt[name] = text_id(text)
            texts.append(text)
    return Made(attempt | found, texts, judged if found.get("proof") else None, meter.spent_s)


def moves_of(attempt: Attempt) -> tuple[str, ...]:
    return tuple(attempt["moves"].split(", ")) if attempt["moves"] else ()


def lesson_of(attempt: Attempt) -> Lesson:
    measured = attempt["outcome"] in {"valid", "skipped"}
    return Lesson(
        attempt["family"],
        attempt["goal"],
        moves_of(attempt),
        "helped" if attempt["improved"] else "hurt" if measured else "refused",
        attempt["reason"],
    )


def with_flow_genes(judge: Judge, genome: Genome) -> Judge:
    genes = {name: genome[name] for name in ("utilization", "density") if name in genome}
    return replace(judge, settings=FlowSettings(**genes))


def _judge(
    source: str,
    genome: Genome,
    brief: Brief,
    max_area_um2: float | None,
    front: Sequence[Point] | None,
) -> tuple[Judged, Attempt]:
    judge, best = with_flow_genes(brief.judge, genome), brief.best
    judged = judge.tier1(source)
    allowed_ns = genome["max_tier1_regression_ns"]
    if judged.tier1 and best.tier1 and allowed_ns is not None:
        slower_ns = judged.tier1.period_ns - best.tier1.period_ns
        if slower_ns > allowed_ns:
            reason = f"{slower_ns:.3f} ns slower than the best design at tier 1"
            return judged, Attempt(outcome="skipped", reason=reason)
    judged = judge.tier2(judged)
    if not judged.verdict.accepted:
        return judged, Attempt(outcome="refused", reason=judged.verdict.reason)
    timing, point = judged.timing, Point.of(judged)
    if max_area_um2 is not None and timing.area_um2 > max_area_um2:
        reason = f"{timing.area_um2:,.0f} um2 is over the cap, {max_area_um2:,.0f}"
        return judged, Attempt(outcome="skipped", reason=reason)
    improved = timing.period_ns < best.timing.period_ns
    if deep := improved or (front is not None and not point.covered_by(front)):
        judged = judge.deep(judged)
        if not judged.verdict.accepted:
            return judged, Attempt(outcome="refused", reason=judged.verdict.reason)
    return judged, Attempt(
        outcome="valid",
        reason=f"{best.timing.fmax_mhz:,.0f} to {timing.fmax_mhz:,.0f} MHz, {timing.label}",
        improved=improved,
        flow=timing.flow,
        fmax_mhz=timing.fmax_mhz,
        slack_ns=timing.slack_ns(brief.target_mhz),
        area_um2=timing.area_um2,
        cells=timing.cells,
        latency=max(judged.verdict.latency.values()),
        proof=judged.verdict.proof if deep else None,
    )
