"""The plans that the rewriter might try next, the most promising first."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from evoharness.agents.designers.cell_ideas import CellIdeas
from evoharness.agents.designers.designer import UNDO
from evoharness.agents.designers.drafting import Drafting, Idea
from evoharness.agents.designers.effort import Effort
from evoharness.eda_flow.flows.timing import Timing
from evoharness.eda_flow.rewrites.cells.moves import CELL_MOVES, MAP_CELLS
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes.comparisons import CARRY_FREE_EQUALITY
from evoharness.eda_flow.rewrites.passes.move import Move
from evoharness.eda_flow.rewrites.passes.multipliers import BOOTH_MULTIPLIERS
from evoharness.eda_flow.rewrites.passes.retiming import RETIME, RETIME_HALFWAY
from evoharness.eda_flow.rewrites.passes.sums import MERGE_SHARED_SUMS
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.recipes import FAMILIES, MOVES, extended, recipe_of, untried
from evoharness.eda_flow.rewrites.regions.rewriting import REGION_TRAITS, with_move
from evoharness.eda_flow.rewrites.rewrite import traits_of
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.moves import SlowPath, find_moves
from evoharness.eda_flow.rewrites.whole.rewriting import suits_whole

_SLOW_SHARE = 0.85
"""An end point is slow if it needs this share of the clock period."""
_SLOWEST_SHARE = 0.9
_MOST_WIDENINGS = 2
_FOR_SYNTHESIS = ("merge_sums", "balance_trees", "shallow_logic")
_FOR_CELLS = ("merge_sums", "balance_trees", "timed_adders")
"""The recipes to begin with: for logic that synthesis maps, and for logic that steps do."""
_VARIANTS = (MERGE_SHARED_SUMS, BOOTH_MULTIPLIERS, CARRY_FREE_EQUALITY, RETIME_HALFWAY, RETIME)
"""Tried in the estimate before the first design with cells is submitted."""


class Ideas:
    def __init__(
        self,
        drafting: Drafting,
        moves: Sequence[Move],
        effort: Effort,
        log: list[str],
        *,
        whole: bool,
        small_patches: bool,
    ) -> None:
        """`moves` are those of the brief's family, in the order in which to try them."""
        self._drafting, self._effort, self._small_patches = drafting, effort, small_patches
        self._brief, self._plan = drafting.brief, drafting.best
        self._cells = CellIdeas(drafting, effort, log) if effort.tries else None
        self._steps = [move for move in moves if move in CELL_MOVES]
        self._moves = [m for m in moves if m in MOVES and not (effort.tries and m.slot == "abc")]
        self._at_any_size = whole or (bool(self._brief.moves) and not self._plan.is_local)

    def __iter__(self) -> Iterator[Idea]:
        cells, family = self._cells, self._brief.family
        if family == UNDO:
            yield from cells.smaller() if cells else ()
            for plan in self._plan.smaller():
                undone = ", ".join(name for name in self._plan.names if name not in plan.names)
                yield Idea(UNDO, f"Do without {undone}", plan, self._plan)
        elif self._goes_whole():
            yield from cells.mapped(self._whole()) if cells else self._whole()
            yield from cells.stacked(self._steps) if cells else ()
            yield from self._edits_alone([family]) if self._small_patches else ()
        elif cells:
            yield from cells.mapped(self._more_regions())
            yield from cells.stacked(self._steps)
            yield from cells.mapped(self._other_recipes())
            yield from cells.mapped(self._edits_and_regions())
            # Edits alone cost as much as a first mapping and gain less, so they wait for one.
            if self._small_patches and self._plan.steps:
                yield from self._edits_alone([family])
            elif self._small_patches and family == MAP_CELLS.family:
                yield from self._edits_alone(FAMILIES)
        else:
            edits = self._local_edits()
            regions = itertools.chain(self._more_regions(), self._other_recipes())
            # An edit in words is the smaller patch, so the two kinds take turns and it begins.
            turns = itertools.zip_longest(edits, regions)
            yield from filter(None, itertools.chain.from_iterable(turns))

    def _goes_whole(self) -> bool:
        """Cells make a long patch anyway, so they go whole where no region could gain."""
        suits = partial(suits_whole, self._drafting.design, self._drafting.cache)
        return suits(at_any_size=self._at_any_size) or bool(
            self._cells and suits(at_any_size=True) and not self._drafting.can_patch_slowest()
        )

    def widened(self, plan: Plan) -> Plan:
        """A cure for one slow path gains little while the next is as slow, so take that in too."""
        timings = {plan: self._drafting.timed(plan)}
        for _ in range(_MOST_WIDENINGS):
            if (plan := self._drafting.with_slow_ends(plan, timings[plan], _SLOW_SHARE)) in timings:
                break
            timings[plan] = self._drafting.timed(plan)
        return min(timings, key=lambda plan: timings[plan].period_ns)

    def _whole(self) -> Iterator[Idea]:
        recipe = () if self._plan.is_local else self._plan.recipe
        traits = traits_of(*self._drafting.start, self._drafting.cache)
        if self._cells and not self._plan.steps and self._brief.family == MAP_CELLS.family:
            usual = (m.name for m in MOVES if m.name in _FOR_CELLS and traits.issuperset(m.needs))
            variants = (m for m in _VARIANTS if traits.issuperset(m.needs))
            plan = Plan(recipe=recipe or recipe_of(usual, traits))
            plan = self._cells.best_recipe(
                plan, (partial(extended, move=m, traits=traits) for m in variants)
            )
            yield Idea(MAP_CELLS.name, MAP_CELLS.description, plan)
        for move in untried(recipe, self._moves):
            with suppress(NotApplicable):
                plan = Plan(recipe=extended(recipe, move, traits))
                yield Idea(move.name, move.description, plan, Plan(recipe=recipe))

    def _covering(self, plan: Plan, timing: Timing) -> Plan:
        """Once it has regions, only the ends that hold the clock back are added."""
        share = max(self._effort.region_share, _SLOW_SHARE * bool(plan.ends))
        plan = self._drafting.with_slow_ends(plan, timing, share)
        return replace(plan, recipe=plan.recipe or (_FOR_CELLS if self._cells else _FOR_SYNTHESIS))

    def _more_regions(self) -> Iterator[Idea]:
        if self._brief.family != MAP_CELLS.family:
            return
        timing = self._drafting.best_timing()
        plan = self._covering(self._plan, timing)
        if self._cells and not self._plan.steps:
            plan = self._cells.best_recipe(plan, (partial(with_move, move=m) for m in _VARIANTS))
            yield self._regions_idea(plan)
            # Where that is too large or fails, the slowest ends alone may still do.
            few = self._drafting.with_slow_ends(self._plan, timing, _SLOWEST_SHARE)
            yield self._regions_idea(replace(few, recipe=self._plan.recipe or _FOR_CELLS))
        elif plan != self._plan:
            yield self._regions_idea(plan)

    def _regions_idea(self, plan: Plan) -> Idea:
        added = plan.ends[len(self._plan.ends) :] or plan.ends
        more = f" and {len(added) - 5} more" * (len(added) > 5)
        return Idea("more_regions", f"Rebuild the logic before {', '.join(added[:5])}{more}", plan)

    def _other_recipes(self) -> Iterator[Idea]:
        moves = [m for m in self._moves if REGION_TRAITS.issuperset(m.needs) and m.slot != "fanout"]
        base = self._plan
        if not base.steps and self._brief.family != MAP_CELLS.family:
            return
        if not base.steps:
            base = self._covering(base, self._drafting.best_timing())
        for move in moves:
            if move.name not in base.recipe:
                plan = replace(base, recipe=with_move(base.recipe, move))
                yield Idea(move.name, move.description, plan, base)

    def _local_edits(self) -> Iterator[Idea]:
        """One at a time; then all at once, since each may leave a path that is just as slow."""
        plan, timing = self._plan, self._brief.best.timing
        yield from (ideas := list(self._edits(plan, timing, [self._brief.family])))
        if together := self._together(ideas):
            yield together
            if not plan.ends:
                covered = self._covering(together.plan, timing)
                yield together._replace(name="all_edits_and_regions", plan=covered)

    def _edits_and_regions(self) -> Iterator[Idea]:
        """An edit may make registers, and so the ends are found again."""
        if not self._plan.steps:
            return
        ideas = list(self._edits(self._plan, self._brief.best.timing, [self._brief.family]))
        for idea in [together] if (together := self._together(ideas)) else []:
            timing = self._drafting.timed(Plan(idea.plan.edits))
            plan = self._drafting.with_slow_ends(idea.plan, timing, self._effort.region_share)
            yield idea._replace(plan=plan)

    def _together(self, ideas: Sequence[Idea]) -> Idea | None:
        plan = self._plan
        for idea in ideas:
            with suppress(NotApplicable):
                self._drafting.edited(
                    more := replace(plan, edits=(*plan.edits, idea.plan.edits[-1]))
                )
                plan = more
        goal = "; ".join(idea.goal for idea in ideas if idea.plan.edits[-1] in plan.edits)
        return Idea("all_edits", goal, plan) if plan != self._plan else None

    def _edits(self, plan: Plan, timing: Timing, families: Sequence[str]) -> Iterator[Idea]:
        drafting = self._drafting
        word = drafting.slowness(plan).word
        paths = [
            SlowPath(
                word(path.start),
                word(path.end),
                tuple(word(s.name.lstrip("~")) for s in path.steps),
            )
            for path in timing.paths
            if path.period_ns >= _SLOW_SHARE * timing.period_ns
        ]
        for move in find_moves(
            Parsed(drafting.design, drafting.edited(plan), drafting.cache), paths
        ):
            if move.family in families:
                edits = (*plan.edits, (move.kind, move.subject))
                yield Idea(move.kind, move.description, replace(plan, edits=edits))

    def _edits_alone(self, families: Sequence[str]) -> Iterator[Idea]:
        """These seldom beat gates, but give a small patch. Each goes on from the one before."""
        plan, timing = Plan(), self._brief.start.quick_timing
        while idea := next(self._edits(plan, timing, families), None):
            yield idea
            plan, before = idea.plan, timing
            if (timing := self._drafting.timed(plan)).period_ns >= before.period_ns:
                return
