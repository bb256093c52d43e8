"""Plans `optimize`: one attempt for each free worker, from the best design so far."""

import math
import random
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace

from evoharness.agents.designers.designer import UNDO, Brief
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.runs.loop import Plan
from evoharness.runs.rows import Row
from evoharness.runs.suite import Genome, Result, Task
from evoharness.runs.trial import fulfil, mapped
from evoharness.settings.config import OptimizeConfig
from evoharness.suites.optimize.designs import KeptDesigns
from evoharness.suites.optimize.handover import Handover
from evoharness.suites.optimize.history import Assignment, OptimizeHistory, as_result
from evoharness.suites.timing.attempt import Made, design_ids, lesson_of, moves_of
from evoharness.suites.timing.starts import task_features
from evoharness.suites.timing.trial import draw_family, remembered

_SEARCH_SHARE = 0.8
"""Of the limits on time. After that, undoing comes before searching."""


@dataclass(frozen=True)
class OptimizePlanner:
    config: OptimizeConfig
    history: OptimizeHistory
    designs: KeptDesigns
    handover: Handover
    route: Callable[[Task], Genome]
    start_attempt: Callable[..., Future[Made]]
    """Runs `make_attempt` on a worker, with the designer filled in."""
    is_rewriter: bool
    """Lessons cost it nothing, so it gets them all; and it can undo a move."""
    max_unscored: int = 5

    def plan(self, elapsed_s: float) -> Future[Plan] | None:
        running = len(self.history.orders) - len(self.history.trials)
        if running >= self.config.workers:
            return None
        self.designs.update()
        plan = self._reason_to_stop() or self._next_step() or "no move is left to try"
        used = self.config.limits.share_used(0, elapsed_s, self.history.spent_cpu_s, 0)
        if running and (isinstance(plan, str) or used > _SEARCH_SHARE):
            return None
        if isinstance(plan, str) or used > _SEARCH_SHARE:
            plan = self._undo_step() or plan
        return fulfil(Future[Plan](), lambda: plan)

    def submit(self, trial_id: int) -> Future[Result]:
        history, designs, goal = self.history, self.designs, self.config.optimize
        genome, assignment = history.genome_of(trial_id), history.assignments[trial_id]
        base = assignment["base"] if designs.holds(assignment["base"]) else designs.best
        ended = list(history.attempts)[: assignment["known"]]
        earlier = [history.attempts[name] for name in ended if self._counts(name)]
        lessons = [lesson_of(attempt) for attempt in earlier]
        target_mhz = goal.target_mhz or designs.judge.design.target_mhz
        brief = Brief(
            designs.judge,
            self.handover.least_mhz() if assignment["family"] == UNDO else target_mhz,
            designs.original,
            designs.judged[base],
            () if base is None else moves_of(history.attempts[base]),
            assignment["family"],
            lessons if self.is_rewriter else remembered(lessons, genome),
            history.orders[trial_id].seed,
            goal.max_area_um2,
            self._cpu_left_s(),
            designs.readable(base),
        )

        def keep(made: Made) -> Result:
            if made.deep_checked:
                designs.judged[trial_id] = made.deep_checked
            return replace(as_result(made.attempt, made.spent_cpu_s), texts=made.texts)

        known, front = design_ids(earlier), [*designs.front]
        return mapped(self.start_attempt(genome, brief, known, front), keep)

    def close(self, elapsed_s: float) -> list[Row]:
        return []

    def _cpu_left_s(self) -> float:
        """For one attempt, up to the next point at which the plan changes."""
        limit_s = 3600 * (self.config.limits.cpu_hours or math.inf)
        spent_s = self.history.spent_cpu_s
        is_searching = spent_s < _SEARCH_SHARE * limit_s
        return ((_SEARCH_SHARE if is_searching else 1) * limit_s - spent_s) / self.config.workers

    def _counts(self, trial_id: int) -> bool:
        """What was dropped is forgotten, so that it can be made again with a certificate."""
        return self.history.tried(trial_id) and self.designs.stands(trial_id)

    def _reason_to_stop(self) -> str | None:
        history, best, goal = self.history, self.designs.best, self.config.optimize
        if goal.target_mhz and self.designs.judged[best].timing.fmax_mhz >= goal.target_mhz:
            return "the target clock was reached"
        ended = list(history.attempts)
        since_best = ended if best is None else ended[ended.index(best) + 1 :]
        if (stale := sum(map(self._counts, since_best))) >= goal.patience:
            return f"{stale} designs in a row brought no gain"
        most_rounds = self.config.limits.trials
        if most_rounds and history.plateaued and len(history.rounds) >= most_rounds:
            return "trials"
        return None

    def _undo_step(self) -> list[Row]:
        """Tries the design that would be handed over with less, until nothing more can go."""
        history = self.history
        if not self.is_rewriter or self.designs.best is None:
            return []
        base = next(iter(self.handover.front().values()))
        done = any(
            (assignment["family"], assignment["base"]) == (UNDO, base)
            and not history.tried(trial_id)
            for trial_id, assignment in enumerate(history.assignments)
        )
        if done or base is None or not history.attempts[base]["moves"]:
            return []
        assignment = Assignment(base=base, family=UNDO, known=len(history.trials))
        return history.order_rows(assignment, 0, history.genome_of(base))

    def _next_step(self) -> list[Row]:
        history, best, design = self.history, self.designs.best, self.designs.judge.design
        if not (families := self._open_families()):
            return []
        judged = self.designs.judged[best]
        features = task_features(design, judged)
        genome = self.route(Task(design.name, features))
        if history.plateaued:
            return history.round_rows(genome, features, judged.timing.fmax_mhz)
        rng = random.Random(f"{self.config.seed}/{len(history.orders)}")
        family = draw_family(genome["fix_families"], families, rng)
        assignment = Assignment(base=best, family=family, known=len(history.trials))
        return history.order_rows(assignment, rng.getrandbits(63), genome)

    def _open_families(self) -> list[str]:
        """A family is closed for the best design while it is tried, and once it hangs or runs out.

        The rewriter's first move of a family is its best, so each gets a turn before any a second.
        """
        history, turns = self.history, dict.fromkeys(FAMILIES, 0.0)
        for trial_id, assignment in enumerate(history.assignments):
            if assignment["base"] == self.designs.best and assignment["family"] in turns:
                is_closed = (
                    trial_id not in history.trials
                    or history.trials[trial_id].stuck
                    or history.attempts[trial_id]["outcome"] == "exhausted"
                )
                turns[assignment["family"]] += math.inf if is_closed else self.is_rewriter
        return [family for family, n in turns.items() if n == min(turns.values()) < math.inf]
