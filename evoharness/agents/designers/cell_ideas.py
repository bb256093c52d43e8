"""Plans with steps on cells. The rewriter's own estimate screens each before it is written."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from evoharness.agents.designers.drafting import Drafting, Idea
from evoharness.agents.designers.effort import Effort
from evoharness.eda_flow.rewrites.cells.moves import MAP_CELLS, RECOVER_AREA, RESTRUCTURE
from evoharness.eda_flow.rewrites.cells.steps import CellStep
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes.move import Move
from evoharness.eda_flow.rewrites.plan import Plan

_LEAST_GAIN = 0.006
"""In the estimate. Less is not worth the gate and the flow, whose own noise is larger."""
_MAPPINGS = 4


class CellIdeas:
    def __init__(self, drafting: Drafting, effort: Effort, log: list[str]) -> None:
        self._drafting, self._effort, self._log = drafting, effort, log
        self._best, self._cells = drafting.best, drafting.brief.start.timing.cells

    def stacked(self, moves: Sequence[Move]) -> Iterator[Idea]:
        """On the best design: each of the moves that gains, and then ABC on what is slow now."""
        if not (self._best.steps and moves):
            return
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
            if not self._drafting.is_tried(plan):
                yield Idea(made[0].name, "; ".join(move.description for move in made), plan)

    def mapped(self, ideas: Iterable[Idea]) -> Iterator[Idea]:
        """Each idea's plan with the first step on cells, if it is likely to beat the best."""
        drafting, best = self._drafting, self._best
        for idea in ideas:
            plan = replace(idea.plan, steps=best.steps[:1] or (self._first_step(),))
            try:
                # The estimates of other regions are of other logic, and so cannot be compared.
                if (plan.edits, plan.ends) != (best.edits, best.ends):
                    was = drafting.brief.best.tier1 or drafting.brief.best.timing
                    if best.steps and drafting.timed(plan).period_ns >= was.period_ns:
                        raise NotApplicable("no gain at tier 1")
                elif best.steps and not self._beats(plan, best):
                    raise NotApplicable("no gain in the estimate")
            except NotApplicable as reason:
                self._log.append(f"{idea.name}: {reason}")
            else:
                yield Idea(idea.name, idea.goal, plan)

    def smaller(self) -> Iterator[Idea]:
        """For when the search has ended."""
        plan = self._gaining(self._best, RECOVER_AREA, 0) if self._best.steps else self._best
        if self._beats(plan, self._best):
            yield Idea(RECOVER_AREA.name, RECOVER_AREA.description, plan)

    def _first_step(self) -> CellStep:
        step = self._effort.step(MAP_CELLS.name, self._cells, 0)
        return replace(step, tries=min(step.tries, _MAPPINGS), patience=_MAPPINGS)

    def _gaining(self, plan: Plan, move: Move, seed: int) -> Plan:
        step = self._effort.step(move.name, self._cells, seed)
        longer = replace(plan, steps=(*plan.steps, step))
        return longer if self._cost(longer) < self._cost(plan) else plan

    def _beats(self, plan: Plan, other: Plan) -> bool:
        return plan != other and self._cost(plan) < (1 - _LEAST_GAIN) * self._cost(other)

    def _cost(self, plan: Plan) -> float:
        return self._drafting.estimated(plan).cost(self._effort.area_weight)
