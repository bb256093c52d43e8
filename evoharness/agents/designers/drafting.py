"""Makes, estimates and times the plans of one attempt."""

from dataclasses import replace
from typing import NamedTuple

from evoharness.agents.designers.designer import Brief
from evoharness.eda_flow.flows.timing import DesignFault, Timing
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.progress import Figures
from evoharness.eda_flow.rewrites.regions.rewriting import Regions
from evoharness.eda_flow.rewrites.regions.slowness import Slowness
from evoharness.eda_flow.rewrites.rewrite import Rewritten, edited, estimated, rewrite
from evoharness.eda_flow.tools.meter import Meter


class Idea(NamedTuple):
    name: str
    goal: str
    plan: Plan
    instead_of: Plan | None = None
    """It is no idea if it gives the same design as that one."""


class Drafting:
    def __init__(self, brief: Brief, meter: Meter) -> None:
        self._meter = meter
        self.brief, self.design, self.cache = brief, brief.judge.design, brief.judge.cache
        self.start = self.design, brief.start.source, brief.start.verdict.latency
        self.best = Plan.of(brief.moves)
        self._known: dict[tuple[tuple[str, str], ...], Slowness] = {}

    def has_cpu(self, share: float = 1.0) -> bool:
        """Whether the attempt has used less than that share of its CPU time."""
        return self._meter.so_far_s < share * self.brief.cpu_left_s

    def made(self, plan: Plan) -> Rewritten:
        brief = self.brief
        return rewrite(
            *self.start, plan.names, self.cache, brief.start.certificate, brief.judge.technology
        )

    def estimated(self, plan: Plan) -> Figures:
        return estimated(*self.start, plan, self.brief.judge.technology, self.cache)

    def timed(self, plan: Plan, *, placed: bool = False) -> Timing:
        """Before the gate has seen it, which costs more than the flow does."""
        judge, text = self.brief.judge, screen(self.made(plan).source, synthesis=True)
        try:
            if placed:
                return judge.flow.tier2(self.design, text, judge.settings)
            return judge.flow.tier1(self.design, text)
        except DesignFault as fault:
            raise NotApplicable(str(fault)) from fault

    def can_patch_slowest(self) -> bool:
        """Whether a region can hold any logic of the start's slowest path."""
        timing = self.brief.start.quick_timing
        plan = self.with_slow_ends(Plan(), timing, 0.999)
        return (
            not plan.ends
            or Regions(*self.start, plan, self.brief.judge.technology, self.cache).exist()
        )

    def is_tried(self, plan: Plan) -> bool:
        return any(lesson.moves == plan.names for lesson in self.brief.lessons)

    def edited(self, plan: Plan) -> str:
        return edited(self.design, self.brief.start.source, plan, self.cache)

    def with_slow_ends(self, plan: Plan, timing: Timing, share: float) -> Plan:
        """Those that need that share of the period."""
        word, least_ns = self.slowness(plan).word, share * timing.period_ns
        slow = (word(end) for end, period_ns in timing.ends_ns.items() if period_ns >= least_ns)
        return replace(plan, ends=tuple(dict.fromkeys([*plan.ends, *slow])))

    def slowness(self, plan: Plan) -> Slowness:
        if plan.edits not in self._known:
            read = elaborate(self.design, screen(self.edited(plan), synthesis=True), self.cache)
            self._known[plan.edits] = Slowness(read, self.cache)
        return self._known[plan.edits]

    def best_timing(self) -> Timing:
        """A routed flow does not give every end point's period."""
        best = self.brief.best
        return best.timing if best.timing.ends_ns else best.quick_timing
