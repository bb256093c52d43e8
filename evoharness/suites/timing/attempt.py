"""One attempt: an agent submits a design, and the gate and the flow judge it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from evoharness.agents.designers.designer import Brief, Designer, Lesson, Submission
from evoharness.agents.designers.submitted import design_id, guarded_tier1
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.tools.meter import metered
from evoharness.eda_flow.tools.process import ToolError
from evoharness.runs.rows import Attempt
from evoharness.runs.suite import Genome, text_id
from evoharness.suites.timing.front import Point
from evoharness.suites.timing.metrics import CORRECT
from evoharness.suites.timing.wording import describe_step

_ONLY_IF_KEPT = ("certificate", "readable")


@dataclass(frozen=True)
class Made:
    """An attempt's record, with what is too large for the journal."""

    attempt: Attempt
    texts: Sequence[str]
    deep_checked: Judged | None
    """The design, if it passed the deep check. Every improvement has."""
    spent_cpu_s: float
    readable: str = ""


def make_attempt(
    designer: Designer,
    genome: Genome,
    brief: Brief,
    known: Collection[str],
    front: Sequence[Point] | None = None,
) -> Made:
    """`known` has the `design_id` of each earlier attempt.

    With a `front`, a design that would join it gets the deep check even if it is no faster.
    """
    submission, judged = Submission("exhausted"), None
    with metered() as meter:
        try:
            submission = designer.submit(genome, brief)
            found = Attempt(outcome=submission.outcome, reason=submission.diagnosis)
            if submission.outcome == "submitted":
                judged = guarded_tier1(
                    brief.judge, submission.source, submission.certificate, submission.moves
                )
                submission = replace(submission, source=judged.source)
                if repeat := _repeat(judged, brief, known):
                    found = repeat
                else:
                    judged, found = _judge(judged, genome, brief, front)
                found["stage"] = judged.verdict.stage
                if judged.verdict.accepted:
                    found["design_id"] = design_id(judged)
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
    kept, texts = judged if found.get("proof") else None, []
    for name in ("source", "transcript", "activation", "certificate", "readable"):
        if (text := getattr(submission, name)) and (kept or name not in _ONLY_IF_KEPT):
            attempt[name] = text_id(text)
            texts.append(text)
    return Made(attempt | found, texts, kept, meter.spent_s, submission.readable)


def moves_of(attempt: Attempt) -> tuple[str, ...]:
    return tuple(attempt["moves"].split(", ")) if attempt["moves"] else ()


def lesson_of(attempt: Attempt) -> Lesson:
    lesson = Lesson(
        attempt["family"], attempt["goal"], moves_of(attempt), "refused", attempt["reason"]
    )
    if attempt["outcome"] in CORRECT:
        return replace(lesson, effect="helped" if attempt["improved"] else "no faster")
    if attempt["outcome"] == "refused":
        return replace(lesson, effect="not proved") if attempt.get("stage") == "proof" else lesson
    return replace(lesson, effect="nothing new")


def design_ids(attempts: Iterable[Attempt]) -> set[str]:
    return {attempt["design_id"] for attempt in attempts if "design_id" in attempt}


def with_flow_genes(judge: Judge, genome: Genome) -> Judge:
    genes = {name: genome[name] for name in ("utilization", "density") if name in genome}
    return replace(judge, settings=FlowSettings(**genes))


def _repeat(judged: Judged, brief: Brief, known: Collection[str]) -> Attempt | None:
    """The record of a design that passed tier 1 and is not new."""
    if not judged.verdict.accepted:
        return None
    name, reason = design_id(judged), "it synthesises to the same netlist as"
    if name == design_id(brief.best):
        return Attempt(outcome="unchanged", reason=f"{reason} the best design so far")
    if name in known or name == design_id(brief.start):
        return Attempt(outcome="repeated", reason=f"{reason} an earlier design")
    return None


def _judge(
    judged: Judged,
    genome: Genome,
    brief: Brief,
    front: Sequence[Point] | None,
) -> tuple[Judged, Attempt]:
    judge, best = with_flow_genes(brief.judge, genome), brief.best
    allowed_ns = genome["max_tier1_regression_ns"]
    if judged.tier1 and best.tier1 and allowed_ns is not None:
        slower_ns = judged.tier1.period_ns - best.tier1.period_ns
        if slower_ns > allowed_ns * judge.technology.delay_scale:
            areas = f"{best.tier1.area_um2:,.0f} to {judged.tier1.area_um2:,.0f} um2"
            reason = f"{slower_ns:.3f} ns slower than the best design at tier 1, {areas}"
            return judged, Attempt(outcome="skipped", reason=reason)
    judged = judge.tier2(judged)
    if not judged.verdict.accepted:
        return judged, Attempt(outcome="refused", reason=judged.verdict.reason)
    timing, point = judged.timing, Point.of(judge.design, judged)
    if brief.max_area_um2 is not None and timing.area_um2 > brief.max_area_um2:
        reason = f"{timing.area_um2:,.0f} um2 is over the cap, {brief.max_area_um2:,.0f}"
        return judged, Attempt(outcome="skipped", reason=reason)
    improved = timing.period_ns < best.timing.period_ns
    if deep := improved or (front is not None and not point.covered_by(front)):
        judged = judge.deep(judged)
        if not judged.verdict.accepted:
            return judged, Attempt(outcome="refused", reason=judged.verdict.reason)
    return judged, Attempt(
        outcome="valid",
        reason=describe_step(best, judged),
        improved=improved,
        flow=timing.flow,
        fmax_mhz=timing.fmax_mhz,
        slack_ns=timing.slack_ns(brief.target_mhz),
        area_um2=timing.area_um2,
        cells=timing.cells,
        latency=point.latency,
        changed_lines=point.changed_lines,
        proof=judged.verdict.proof if deep else None,
    )
