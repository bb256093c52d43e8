"""Plans with steps on cells. The rewriter's own estimate screens each before it is written."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from evoharness.agents.designers.drafting import Drafting, Idea
from evoharness.agents.designers.effort import Effort
from evoharness.eda_flow.rewrites.cells.moves import MAP_CELLS, RECOVER_AREA, RESTRUCTURE
from evoharness.eda_flow.rewrites.cells.steps import CellStep
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes.move import Move
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.recipes import Recipe

_LEAST_GAIN = 0.006
"""In the estimate. Less is not worth the gate and the flow, whose own noise is larger."""
_FIRST = CellStep(MAP_CELLS.name, tries=1)
_MAPPINGS_PER_TRY = 0.2
_VARIANTS_SHARE = 0.25
"""Of the CPU time left, for choosing the first recipe."""
_MOST_RECOVERIES, _MOST_MISFITS = 3, 2
_MOST_SLOWER = 1.1
"""Further regions cut the logic elsewhere, which can break up a sum."""
_UNDER_CAP, _SURELY_OVER = 0.995, 1.03


class CellIdeas:
    def __init__(self, drafting: Drafting, effort: Effort, log: list[str]) -> None:
        self._drafting, self._effort, self._log = drafting, effort, log
        self._best, self._cells = drafting.best, drafting.brief.start.timing.cells
        self._cap_um2 = int(drafting.brief.max_area_um2 or 0)
        """In the terms of the estimate, whose areas are not quite the flow's."""
        self._calibrated_for: tuple[str, ...] | None = None
        self._misfits = 0

    def stacked(self, moves: Sequence[Move]) -> Iterator[Idea]:
        """On the best design: each of the moves that gains, and then ABC on what is slow now."""
        if not (self._best.steps and moves):
            return
        self._calibrate(self._best, self._drafting.brief.best.timing.area_um2)
        for seed in itertools.count(len(self._best.steps)):
            plan, made = self._best, list[Move]()
            for move in moves:
                if (longer := self._gaining(plan, move, seed)) != plan:
                    plan, made = longer, [*made, move]
            if made and RESTRUCTURE not in moves:
                plan = self._gaining(plan, RESTRUCTURE, seed)
            if not self._beats(plan, self._best):
                self._log.append(
                    f"{', '.join(move.name for move in moves)}: no gain in the estimate"
                )
                return
            if not self._drafting.is_tried(plan) and self._fits(plan):
                yield Idea(made[0].name, "; ".join(move.description for move in made), plan)

    def mapped(self, ideas: Iterable[Idea]) -> Iterator[Idea]:
        """Each idea's plan with steps that map it, if it is then likely to beat the best."""
        for idea in ideas:
            if self._misfits == _MOST_MISFITS or not self._drafting.has_cpu():
                return
            try:
                yield Idea(
                    idea.name, idea.goal, self._promising(replace(idea.plan, steps=(_FIRST,)))
                )
            except NotApplicable as reason:
                self._log.append(f"{idea.name}: {reason}")

    def best_recipe(self, plan: Plan, variants: Iterable[Callable[[Recipe], Recipe]]) -> Plan:
        """With each of the variants that gains once it is mapped."""
        plan = replace(plan, steps=(_FIRST,))
        for variant in variants:
            if not self._drafting.has_cpu(_VARIANTS_SHARE):
                break
            with suppress(NotApplicable):
                if self._beats(other := replace(plan, recipe=variant(plan.recipe)), plan):
                    plan = other
        return plan

    def smaller(self) -> Iterator[Idea]:
        """For when the search has ended."""
        plan = self._gaining(self._best, RECOVER_AREA, 0) if self._best.steps else self._best
        if self._beats(plan, self._best):
            yield Idea(RECOVER_AREA.name, RECOVER_AREA.description, plan)

    def _promising(self, plan: Plan) -> Plan:
        drafting, best = self._drafting, self._best
        # The estimates of other regions are of other logic, and so cannot be compared.
        is_comparable = best.steps and (plan.edits, plan.ends) == (best.edits, best.ends)
        if is_comparable and not self._beats(plan, replace(best, steps=(_FIRST,))):
            raise NotApplicable("no gain in the estimate")
        if is_comparable:
            self._calibrate(best, drafting.brief.best.timing.area_um2)
        elif plan.ends and not self._fits(plan):
            plan = self._widened(plan)
        plan = self._best_mapping(plan)
        if is_comparable and not self._beats(plan, best):
            raise NotApplicable("no gain in the estimate")
        plan = self._shrunk(plan)
        if drafting.is_tried(plan):
            raise NotApplicable("tried before")
        was = drafting.brief.best.quick_timing
        if best.steps and not is_comparable and drafting.timed(plan).period_ns >= was.period_ns:
            raise NotApplicable("no gain at tier 1")
        return plan

    def _widened(self, plan: Plan) -> Plan:
        """Synthesis maps all logic for speed, so regions give back the area of what is not slow."""
        drafting, start = self._drafting, self._drafting.brief.start
        wide = drafting.with_slow_ends(plan, start.quick_timing, 0)
        if drafting.estimated(wide).period_ns > _MOST_SLOWER * drafting.estimated(plan).period_ns:
            return plan
        self._cap_um2, self._calibrated_for = int(drafting.brief.max_area_um2 or 0), None
        return wide

    def _best_mapping(self, plan: Plan) -> Plan:
        step = self._step(MAP_CELLS, 1)
        other = replace(
            plan, steps=(replace(step, tries=max(2, step.tries), patience=step.tries + 1),)
        )
        if not self._drafting.has_cpu(2 * _VARIANTS_SHARE):
            return plan
        return self._gaining(min(plan, other, key=self._cost), MAP_CELLS, 1)

    def _shrunk(self, plan: Plan) -> Plan:
        """Until it is under the cap."""
        seeds = iter(range(_MOST_RECOVERIES))
        while not self._fits(plan):
            if (seed := next(seeds, None)) is None:
                self._misfits += 1
                raise NotApplicable("over the area cap")
            plan = self._gaining(plan, RECOVER_AREA, seed)
        return plan

    def _fits(self, plan: Plan) -> bool:
        drafting, cap_um2 = self._drafting, self._drafting.brief.max_area_um2
        if cap_um2 is None:
            return True
        estimated_um2 = drafting.estimated(plan).area_um2
        if self._calibrated_for == plan.ends and estimated_um2 > _SURELY_OVER * self._cap_um2:
            return False
        self._calibrate(plan, area_um2 := drafting.timed(plan, placed=True).area_um2)
        return area_um2 <= cap_um2

    def _calibrate(self, plan: Plan, flow_um2: float) -> None:
        if cap_um2 := self._drafting.brief.max_area_um2:
            ratio = self._drafting.estimated(plan).area_um2 / flow_um2
            self._cap_um2, self._calibrated_for = int(_UNDER_CAP * ratio * cap_um2), plan.ends

    def _step(self, move: Move, seed: int) -> CellStep:
        step = replace(self._effort.step(move.name, self._cells, seed), cap=self._cap_um2)
        if move != MAP_CELLS:
            return step
        # Settings that make no difference to a mapping would only keep it from being shared.
        tries = math.ceil(_MAPPINGS_PER_TRY * step.tries)
        return replace(step, tries=tries, patience=min(step.patience, tries), slack=_FIRST.slack)

    def _gaining(self, plan: Plan, move: Move, seed: int) -> Plan:
        if not self._drafting.has_cpu():
            return plan
        longer = replace(plan, steps=(*plan.steps, self._step(move, seed)))
        return longer if self._cost(longer) < self._cost(plan) else plan

    def _beats(self, plan: Plan, other: Plan) -> bool:
        return plan != other and self._cost(plan) < (1 - _LEAST_GAIN) * self._cost(other)

    def _cost(self, plan: Plan) -> float:
        return self._drafting.estimated(plan).cost(self._effort.area_weight, self._cap_um2)
