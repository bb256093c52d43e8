"""The plans that the rewriter might try next, the most promising first."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from evoharness.agents.designers.designer import UNDO, Brief
from evoharness.eda_flow.flows.timing import DesignFault, Timing
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes.move import Move
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.recipes import extended, structure_of, untried
from evoharness.eda_flow.rewrites.regions.rewriting import LOGIC_TRAITS, USUAL_RECIPE, with_move
from evoharness.eda_flow.rewrites.regions.slowness import Slowness
from evoharness.eda_flow.rewrites.rewrite import Rewritten, edited, rewrite, traits_of
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.moves import SlowPath, find_moves
from evoharness.eda_flow.rewrites.whole.rewriting import suits_whole

_SLOW_SHARE = 0.85
"""An end point is slow if it needs this share of the clock period."""
_MOST_WIDENINGS = 2
_GATES = "logic_restructure"
"""The family of the moves that make a region faster."""


class Idea(NamedTuple):
    name: str
    goal: str
    plan: Plan
    instead_of: Plan | None = None
    """It is no idea if it gives the same design as that one."""


class Ideas:
    def __init__(self, brief: Brief, moves: Sequence[Move], thorough: bool, whole: bool) -> None:
        """`moves` are those of the brief's family, in the order in which to try them."""
        self._brief, self._moves, self._thorough = brief, moves, thorough
        self._design, self._cache = brief.judge.design, brief.judge.cache
        self._start = self._design, brief.start.source, brief.start.verdict.latency
        self._plan = Plan.of(brief.moves)
        self._at_any_size = whole or (bool(brief.moves) and not self._plan.is_local)
        self._known: dict[tuple[tuple[str, str], ...], Slowness] = {}

    def __iter__(self) -> Iterator[Idea]:
        if self._brief.family == UNDO:
            for plan in self._plan.smaller():
                undone = ", ".join(name for name in self._plan.names if name not in plan.names)
                yield Idea(UNDO, f"Do without {undone}", plan, self._plan)
        elif not suits_whole(self._design, self._cache, at_any_size=self._at_any_size):
            edits, regions = self._local_edits(), self._regions()
            # An edit in words is the smaller patch, so the two kinds take turns and it begins.
            yield from filter(
                None, itertools.chain.from_iterable(itertools.zip_longest(edits, regions))
            )
        else:
            yield from self._whole()
            if self._thorough:
                yield from self._edits_alone()

    def made(self, plan: Plan) -> Rewritten:
        return rewrite(*self._start, plan.names, self._cache, self._brief.start.certificate)

    def timed(self, plan: Plan, *, placed: bool = False) -> Timing:
        """Before the gate has seen it, which costs more than the flow does."""
        judge, text = self._brief.judge, screen(self.made(plan).source, synthesis=True)
        try:
            if placed:
                return judge.flow.tier2(self._design, text, judge.settings)
            return judge.flow.tier1(self._design, text)
        except DesignFault as fault:
            raise NotApplicable(str(fault)) from fault

    def widened(self, plan: Plan) -> Plan:
        """A cure for one slow path gains little while the next is as slow, so take that in too."""
        timings = {plan: self.timed(plan)}
        for _ in range(_MOST_WIDENINGS):
            if (plan := self._with_slow_ends(plan, timings[plan])) in timings:
                break
            timings[plan] = self.timed(plan)
        return min(timings, key=lambda plan: timings[plan].period_ns)

    def _whole(self) -> Iterator[Idea]:
        recipe = () if self._plan.is_local else self._plan.recipe
        base = recipe if self._thorough else structure_of(recipe)
        for move in untried(recipe, self._moves):
            try:
                plan = Plan(recipe=extended(base, move, traits_of(*self._start, self._cache)))
            except NotApplicable:
                continue
            yield Idea(move.name, move.description, plan, Plan(recipe=recipe))

    def _regions(self) -> Iterator[Idea]:
        best = self._brief.best
        base = self._with_slow_ends(
            self._plan, best.timing if best.timing.ends_ns else best.tier1 or best.timing
        )
        base = replace(base, recipe=base.recipe or USUAL_RECIPE)
        moves = [m for m in self._moves if LOGIC_TRAITS.issuperset(m.needs) and m.family == _GATES]
        if base != self._plan and any(move.name in base.recipe for move in moves):
            goal = f"Rebuild the logic before {', '.join(base.ends[len(self._plan.ends) :])}"
            yield Idea("more_regions", goal, base)
        for move in moves:
            if move.name not in base.recipe:
                plan = replace(base, recipe=with_move(base.recipe, move))
                yield Idea(move.name, move.description, plan, base)

    def _local_edits(self) -> Iterator[Idea]:
        """One at a time; then all at once, since each may leave a path that is just as slow."""
        plan, timing = self._plan, self._brief.best.timing
        yield from (ideas := list(self._edits(plan, timing)))
        together = plan
        for idea in ideas:
            with suppress(NotApplicable):
                more = replace(together, edits=(*together.edits, idea.plan.edits[-1]))
                edited(self._design, self._brief.start.source, more, self._cache)
                together = more
        if together != plan:
            goal = "; ".join(idea.goal for idea in ideas if idea.plan.edits[-1] in together.edits)
            yield Idea("all_edits", goal, together)
            if not plan.ends:
                with_gates = self._with_slow_ends(replace(together, recipe=USUAL_RECIPE), timing)
                yield Idea("all_edits_and_regions", goal, with_gates)

    def _edits(self, plan: Plan, timing: Timing) -> Iterator[Idea]:
        source = edited(self._design, self._brief.start.source, plan, self._cache)
        word = self._slowness(plan).word
        paths = [
            SlowPath(
                word(path.start),
                word(path.end),
                tuple(word(s.name.lstrip("~")) for s in path.steps),
            )
            for path in timing.paths
            if path.period_ns >= _SLOW_SHARE * timing.period_ns
        ]
        for move in find_moves(Parsed(self._design, source, self._cache), paths):
            if move.family == self._brief.family:
                edits = (*plan.edits, (move.kind, move.subject))
                yield Idea(move.kind, move.description, replace(plan, edits=edits))

    def _edits_alone(self) -> Iterator[Idea]:
        """These seldom beat gates, but give a small patch. Each goes on from the one before."""
        plan, timing = Plan(), self._brief.start.tier1 or self._brief.start.timing
        while idea := next(self._edits(plan, timing), None):
            yield idea
            plan, before = idea.plan, timing
            if (timing := self.timed(plan)).period_ns >= before.period_ns:
                return

    def _with_slow_ends(self, plan: Plan, timing: Timing) -> Plan:
        word, least_ns = self._slowness(plan).word, _SLOW_SHARE * timing.period_ns
        slow = (word(end) for end, period_ns in timing.ends_ns.items() if period_ns >= least_ns)
        return replace(plan, ends=tuple(dict.fromkeys([*plan.ends, *slow])))

    def _slowness(self, plan: Plan) -> Slowness:
        if plan.edits not in self._known:
            source = edited(self._design, self._brief.start.source, plan, self._cache)
            read = elaborate(self._design, screen(source, synthesis=True), self._cache)
            self._known[plan.edits] = Slowness(read, self._cache)
        return self._known[plan.edits]
