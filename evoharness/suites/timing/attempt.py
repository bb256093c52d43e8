"""One attempt: an agent submits a design, and the gate and the flow judge it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from evoharness.agents.designers.designer import Brief, Designer, Lesson, Submission
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.tools.meter import metered
from evoharness.eda_flow.tools.process import ToolError
from evoharness.runs.suite import Genome, text_id
from evoharness.suites.timing.front import Point

UNSCORED = frozenset({"inactive", "provider_error", "tool_error"})


@dataclass(frozen=True)
class Attempt:
    outcome: str
    """`valid`, `refused`, `skipped`, `tool_error`, or why nothing was submitted."""
    reason: str
    family: str
    submission: Submission
    judged: Judged | None = None
    improved: bool = False
    """Faster than the design that it started from."""
    deep_checked: bool = False
    """True of every improvement."""
    cpu_s: float = 0.0
    spent_cpu_s: float = 0.0

    @property
    def fmax_mhz(self) -> float | None:
        return self.judged.timing.fmax_mhz if self.judged and self.outcome == "valid" else None

    @property
    def lesson(self) -> Lesson:
        measured = self.outcome in {"valid", "skipped"}
        return Lesson(
            self.family,
            self.submission.goal,
            self.submission.moves,
            "helped" if self.improved else "hurt" if measured else "refused",
            self.reason,
        )

    @property
    def texts(self) -> dict[str, str]:
        names = ("source", "transcript", "activation")
        return {name: text for name in names if (text := getattr(self.submission, name))}

    def record(self, index: int, design: str, target_mhz: float) -> dict[str, Any]:
        record: dict[str, Any] = {
            "index": index,
            "design": design,
            "outcome": self.outcome,
            "reason": self.reason,
            "family": self.family,
            "moves": ", ".join(self.submission.moves),
            "goal": self.submission.goal,
            "diagnosis": self.submission.diagnosis,
            "improved": self.improved,
            "cpu_s": self.cpu_s,
            "cost_usd": self.submission.cost_usd,
            **{name: text_id(text) for name, text in self.texts.items()},
        }
        if self.judged:
            record["stage"] = self.judged.verdict.stage
        if self.judged and self.outcome == "valid":
            timing, verdict = self.judged.timing, self.judged.verdict
            record |= {
                "flow": timing.flow,
                "fmax_mhz": timing.fmax_mhz,
                "slack_ns": timing.slack_ns(target_mhz),
                "area_um2": timing.area_um2,
                "cells": timing.cells,
                "latency": max(verdict.latency.values()),
                "proof": verdict.proof if self.deep_checked else None,
            }
        return record


def make_attempt(
    designer: Designer,
    genome: Genome,
    brief: Brief,
    max_area_um2: float | None = None,
    front: Sequence[Point] | None = None,
) -> Attempt:
    """With a `front`, a design that would join it gets the deep check even if it is no faster."""
    submission = Submission("exhausted")
    with metered() as meter:
        try:
            submission = designer.submit(genome, brief)
            attempt = _judge(submission, genome, brief, max_area_um2, front)
        except ToolError as error:
            attempt = Attempt("tool_error", str(error), brief.family, submission)
    return replace(attempt, cpu_s=meter.charged_s, spent_cpu_s=meter.spent_s)


def _judge(
    submission: Submission,
    genome: Genome,
    brief: Brief,
    max_area_um2: float | None,
    front: Sequence[Point] | None,
) -> Attempt:
    if submission.outcome != "submitted":
        return Attempt(submission.outcome, submission.diagnosis, brief.family, submission)

    def ended(outcome: str, reason: str) -> Attempt:
        return Attempt(outcome, reason, brief.family, submission, judged)

    judge, best = _with_flow_genes(brief.judge, genome), brief.best
    judged = judge.tier1(submission.source)
    allowed_ns = genome["max_tier1_regression_ns"]
    if judged.tier1 and best.tier1 and allowed_ns is not None:
        slower_ns = judged.tier1.period_ns - best.tier1.period_ns
        if slower_ns > allowed_ns:
            return ended("skipped", f"{slower_ns:.3f} ns slower than the best design at tier 1")
    judged = judge.tier2(judged)
    if not judged.verdict.accepted:
        return ended("refused", judged.verdict.reason)
    timing = judged.timing
    if max_area_um2 is not None and timing.area_um2 > max_area_um2:
        return ended("skipped", f"{timing.area_um2:,.0f} um2 is over the cap, {max_area_um2:,.0f}")
    change = f"{best.timing.fmax_mhz:,.0f} to {timing.fmax_mhz:,.0f} MHz, {timing.label}"
    improved = timing.period_ns < best.timing.period_ns
    if not improved and (front is None or Point.of(judged).covered_by(front)):
        return ended("valid", change)
    judged = judge.deep(judged)
    if not judged.verdict.accepted:
        return ended("refused", judged.verdict.reason)
    return replace(ended("valid", change), improved=improved, deep_checked=True)


def _with_flow_genes(judge: Judge, genome: Genome) -> Judge:
    genes = {name: genome[name] for name in ("utilization", "density") if name in genome}
    return replace(judge, settings=FlowSettings(**genes))
