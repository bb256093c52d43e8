"""The default strategy: search with a surrogate, keep an archive, confirm what is worth it."""

from __future__ import annotations

import numpy as np

from evoharness.runs.history import History
from evoharness.runs.rows import Interval
from evoharness.search.archive import select_elites, snapshot, snapshot_from_trials, snapshot_is_due
from evoharness.search.confirmation.allocation import WELL_INFORMED, Schedule
from evoharness.search.confirmation.nomination import Field
from evoharness.search.confirmation.power import Options
from evoharness.search.confirmation.sequential_test import Challenge, Contest, decide
from evoharness.search.genome.space import Space
from evoharness.search.router import Rule
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step
from evoharness.search.strategies import thompson_sampling
from evoharness.search.strategies.proposals import ProposerEmitter
from evoharness.search.surrogate.posterior import Beliefs, Setting, spread

REVIEW_DRAWS = 32
PROPOSAL_TRIALS = 4
"""The surrogate knows little of a new text, so it gets these before it must compete."""


class ArchiveSearch:
    def __init__(
        self,
        history: History,
        space: Space,
        settings: SearchSettings,
        consultant: ProposerEmitter | None,
    ) -> None:
        self._settings, self._consultant = settings, consultant
        genes = list(space.live) if consultant else space.mutable
        self._setting = Setting(history, space, genes, settings)

    def step(self, step: Step) -> None:
        if step.recall("challenges"):
            self._confirm(step)
            return
        final = 0 < step.room <= self._reserve(step)
        if not step.room or (final and step.allowance.exact and not step.all_seen):
            return
        review = final or snapshot_is_due(step)
        draws = REVIEW_DRAWS if review else thompson_sampling.DRAWS
        beliefs = Beliefs(step, self._setting, draws, final=final)
        if review:
            self._update_archive(step, beliefs)
            if self._settings.confirmation and beliefs.weights:
                if self._nominate(step, beliefs, final=final):
                    return
            elif final:
                step.memory["need"] = 0
        self._search(step, beliefs, step.room - self._reserve(step))

    def close(self, step: Step) -> None:
        if step.recall("challenges"):
            self._confirm(step)
            return
        beliefs = Beliefs(step, self._setting, REVIEW_DRAWS)
        self._update_archive(step, beliefs)
        trusting = not self._settings.confirmation and step.recall("trusted") != step.seen
        if trusting and beliefs.weights:
            self._trust(step, Field(step, beliefs, self._settings.router_size, refine=True))

    def _reserve(self, step: Step) -> int:
        schedule = Schedule(step, self._settings)
        need = step.recall("need", schedule.need())
        return schedule.reserve(need) if self._settings.confirmation else 0

    def _confirm(self, step: Step) -> None:
        first, *rest = step.recall("challenges")
        following = Contest(step, Challenge(**first), self._settings.alpha).advance()
        if following is None:
            step.memory |= {"challenges": rest, "need": 0, "reviewed": 0}
        elif vars(following) != first:
            step.memory["challenges"] = [vars(following), *rest]
        elif not step.orders and step.room > 6 * following.most_pairs + self._reserve(step):
            beliefs = Beliefs(step, self._setting, thompson_sampling.DRAWS)
            self._search(step, beliefs, step.room)

    def _nominate(self, step: Step, beliefs: Beliefs, *, final: bool) -> bool:
        """Note how much room the final confirmation needs. True if the search is to pause."""
        schedule = Schedule(step, self._settings)
        # A surrogate that is still guessing has no business preferring an untried genome.
        informed = 50 if max(map(beliefs.chance, beliefs.weights)) > 0.5 else WELL_INFORMED
        refine = final and step.seen >= informed
        field = Field(step, beliefs, self._settings.router_size, refine=refine)
        options = Options(field, step.history.champion_id)
        plan = schedule.final_plan(options)
        need = schedule.need(plan)
        # Searching on for a sliver of the limit would cost a wait and buy nothing.
        due = step.room <= schedule.reserve(need) + (step.batch if final else 0)
        step.memory["need"] = need if plan or not due else 0
        if not due:
            plan = schedule.early_plan(options, beliefs)
        # A plan that falls due by surprise is left to the next step, which refines it first.
        if plan and (final or not due):
            for policy, _ in plan.entries:
                field.enrol(policy)
            step.memory["challenges"] = [vars(c) for c in schedule.challenges(plan, final=due)]
        return plan is not None

    def _trust(self, step: Step, field: Field) -> None:
        """With confirmation off, the surrogate's word is taken."""
        step.memory["trusted"] = step.seen
        objective = next(iter(step.space.objectives))
        entries: list[tuple[str, Rule | None]] = [(name, None) for name in field.singles[:1]]
        for name, rule in entries + ([(field.rule.id, field.rule)] if field.rule else []):
            field.enrol(rule or name)
            reason = f"{name} is promoted unconfirmed: the surrogate rates it best."
            decide(step, name, rule, "promoted", objective, {"pairs": 0, "gains": {}}, reason)

    def _search(self, step: Step, beliefs: Beliefs, room: int) -> None:
        task_ids = list(self._setting.task_index)
        trials = min(step.batch, room)
        if name := self._propose(step, beliefs):
            for _ in range(min(PROPOSAL_TRIALS, room)):
                step.search(name, step.rng.choice(task_ids))
                trials -= 1
        if beliefs.weights and trials > 0:
            thompson_sampling.exploit(step, beliefs, trials)
        else:
            thompson_sampling.explore(step, task_ids, trials)

    def _propose(self, step: Step, beliefs: Beliefs) -> str | None:
        due = step.ordered >= step.recall("propose_at", 0)
        if not (self._consultant and beliefs.tried and due):
            return None
        step.memory["propose_at"] = step.ordered + self._settings.proposal_every
        # Only a genome with trials behind it gives the proposer anything to read.
        best = thompson_sampling.leaders(beliefs) if beliefs.weights else beliefs.tried[:1]
        parents = [max(step.rng.choices(best, k=2), key=lambda name: len(step.trials_of(name)))]
        trigger = "It is among the best so far on some task."
        if step.rng.random() < 0.3 and (other := step.rng.choice(best)) not in parents:
            parents.append(other)
            trigger = "The two are among the best so far, on different tasks."
        name = self._consultant.consult(step, parents, trigger)
        if name:
            step.memory["proposed"] = [*step.recall("proposed", [])[-15:], name]
        return name

    def _update_archive(self, step: Step, beliefs: Beliefs) -> None:
        if not beliefs.signals:
            snapshot_from_trials(step, self._settings.front_size)
            return
        history, objectives = step.history, step.space.objectives
        names = list(dict.fromkeys([*history.elite_ids, *beliefs.tried]))
        terms = beliefs.terms(names)
        values = [beliefs.values(name, terms, draws=False).mean(axis=(1, 2)) for name in objectives]
        worth = beliefs.worth(terms, draws=False).mean(axis=(1, 2))
        cells = [tuple(history.genomes[n]["cell"]) if self._settings.grid else () for n in names]
        rows = select_elites(cells, np.transpose(values), worth, self._settings.front_size)
        estimates: dict[str, dict[str, Interval]] = {names[row]: {} for row in rows}
        terms = terms[rows]
        for name, objective in objectives.items():
            drawn = beliefs.values(name, terms).mean(axis=1)
            bounds = drawn[:, :1] + np.outer(spread(drawn), (0, -1.96, 1.96))
            # The surrogate knows no limits, but a share cannot be below zero.
            bounds = objective.sign * np.clip(bounds, *beliefs.signals[name].seen)
            for row, (mean, *ends) in zip(rows, bounds.tolist(), strict=True):
                estimates[names[row]][name] = Interval(mean=mean, low=min(ends), high=max(ends))
        snapshot(step, estimates)
