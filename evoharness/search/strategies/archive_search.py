"""The default strategy: search with a surrogate, keep an archive, and confirm the best."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from evoharness.runs.history import History
from evoharness.runs.rows import Interval
from evoharness.search.archive import select_elites, snapshot, snapshot_from_trials, snapshot_is_due
from evoharness.search.confirmation.allocation import WELL_INFORMED, Allocation
from evoharness.search.confirmation.nomination import Nominees
from evoharness.search.confirmation.power import PowerAnalysis
from evoharness.search.confirmation.sequential_test import Challenge, SequentialTest, decide
from evoharness.search.genome.space import Space
from evoharness.search.router import Policy, policy_id
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step
from evoharness.search.strategies.proposals import ProposerEmitter
from evoharness.search.strategies.thompson_sampling import explore, leaders, sample
from evoharness.search.surrogate.posterior import Fit, Posterior, Surrogate, posterior_sd

SEARCH_DRAWS, SNAPSHOT_DRAWS = 8, 32
PROPOSAL_TRIALS = 4
"""The surrogate knows little of a new text, so it gets these before it must compete."""


class ArchiveState(BaseModel):
    search_trials: int = Field(default=0, alias="searched")
    """Those ordered so far, apart from each proposal's first few."""
    fits: Mapping[str, Fit] = Field(default={}, alias="kernels")
    challenges: tuple[Challenge, ...] = ()
    """The test in progress, then those that follow it."""
    trials_needed: int | None = Field(default=None, alias="need")
    """By the final confirmation, as last estimated."""
    propose_at: int = 0
    """The next proposal is due once this many trials are ordered."""
    proposed: tuple[str, ...] = ()
    """The proposer's latest genomes, which stay among the candidates."""
    trusted_at: int | None = Field(default=None, alias="trusted")
    """Trials seen at the last unconfirmed promotion."""


class ArchiveSearch:
    def __init__(
        self,
        history: History,
        space: Space,
        settings: SearchSettings,
        emitter: ProposerEmitter | None,
    ) -> None:
        self._settings, self._emitter = settings, emitter
        genes = list(space.live) if emitter else space.mutable
        self._surrogate = Surrogate(history, space, genes, settings)

    def step(self, step: Step) -> None:
        if step.state(ArchiveState).challenges:
            self._confirm(step)
            return
        final = 0 < step.room <= self._reserve(step)
        if not step.room or (final and step.allowance.exact and not step.all_seen):
            return
        review = final or snapshot_is_due(step)
        posterior = self._posterior(step, SNAPSHOT_DRAWS if review else SEARCH_DRAWS, final=final)
        if review:
            self._update_archive(step, posterior)
            if self._settings.confirmation and posterior.weights:
                if self._nominate(step, posterior, final=final):
                    return
            elif final:
                step.state(ArchiveState).trials_needed = 0
        self._search(step, posterior, step.room - self._reserve(step))

    def close(self, step: Step) -> None:
        state = step.state(ArchiveState)
        if state.challenges:
            self._confirm(step)
            return
        posterior = self._posterior(step, SNAPSHOT_DRAWS)
        self._update_archive(step, posterior)
        if not self._settings.confirmation and state.trusted_at != step.seen and posterior.weights:
            state.trusted_at = step.seen
            self._promote_unconfirmed(step, posterior)

    def _posterior(self, step: Step, draws: int, *, final: bool = False) -> Posterior:
        state = step.state(ArchiveState)
        posterior = Posterior(step, self._surrogate, state.fits, draws, 1.1 if final else 1.4)
        if posterior.fits != state.fits:
            state.fits = posterior.fits
        return posterior

    def _reserve(self, step: Step) -> int:
        return Allocation(step, self._settings).reserve(step.state(ArchiveState).trials_needed)

    def _confirm(self, step: Step) -> None:
        state = step.state(ArchiveState)
        first, rest = state.challenges[0], state.challenges[1:]
        following = SequentialTest(step, first, self._settings.alpha).advance()
        if following is None:
            state.challenges, state.trials_needed, step.common.last_snapshot = rest, 0, 0
        elif following != first:
            state.challenges = (following, *rest)
        elif not step.orders and step.room > 6 * following.most_pairs + self._reserve(step):
            self._search(step, self._posterior(step, SEARCH_DRAWS), step.room)

    def _nominate(self, step: Step, posterior: Posterior, *, final: bool) -> bool:
        """Note how many trials the final confirmation needs. True if the search is to pause."""
        state, allocation = step.state(ArchiveState), Allocation(step, self._settings)
        # Refinement nominates untried genomes, which takes a surrogate with enough data.
        informed = 50 if max(map(posterior.chance, posterior.weights)) > 0.5 else WELL_INFORMED
        refine = final and step.seen >= informed
        nominees = Nominees(step, posterior, self._settings.router_size, refine=refine)
        analysis = PowerAnalysis(nominees, step.history.champion_id)
        lineup = allocation.final_lineup(analysis)
        needed = allocation.trials_needed(lineup)
        # Less than a batch more of search is not worth the wait for its results.
        due = step.room <= allocation.reserve(needed) + (step.batch if final else 0)
        state.trials_needed = needed if lineup or not due else 0
        if not due:
            lineup = allocation.early_lineup(analysis, posterior)
        # A lineup that falls due unexpectedly is left to the next step, which refines it first.
        if lineup and (final or not due):
            for policy, _ in lineup.entries:
                nominees.enrol(policy)
            state.challenges = tuple(allocation.challenges(lineup, final=due))
        return lineup is not None

    def _promote_unconfirmed(self, step: Step, posterior: Posterior) -> None:
        nominees = Nominees(step, posterior, self._settings.router_size, refine=True)
        objective = next(iter(step.space.objectives))
        policies: list[Policy | None] = [*nominees.singles[:1], nominees.rule]
        for policy in filter(None, policies):
            nominees.enrol(policy)
            reason = f"{policy_id(policy)} is promoted unconfirmed: the surrogate rates it best."
            decide(step, policy, "promoted", objective, reason, pairs=0, gains={})

    def _search(self, step: Step, posterior: Posterior, room: int) -> None:
        state, task_ids = step.state(ArchiveState), list(self._surrogate.task_index)
        trials = min(step.batch, room)
        if name := self._propose(step, posterior):
            for _ in range(min(PROPOSAL_TRIALS, room)):
                step.search(name, step.rng.choice(task_ids))
                trials -= 1
        if numbers := range(state.search_trials, state.search_trials + trials):
            state.search_trials = numbers.stop
            if posterior.weights:
                sample(step, posterior, state.proposed, numbers)
            else:
                explore(step, task_ids, numbers)

    def _propose(self, step: Step, posterior: Posterior) -> str | None:
        state = step.state(ArchiveState)
        if not (self._emitter and posterior.tried and step.ordered >= state.propose_at):
            return None
        state.propose_at = step.ordered + self._settings.proposal_every
        # Prefer a parent with more trials, which gives the proposer more to read.
        best = leaders(posterior) if posterior.weights else posterior.tried[:1]
        parents = [max(step.rng.choices(best, k=2), key=lambda name: len(step.trials_of(name)))]
        trigger = "It is among the best so far on some task."
        if step.rng.random() < 0.3 and (other := step.rng.choice(best)) not in parents:
            parents.append(other)
            trigger = "The two are among the best so far, on different tasks."
        if name := self._emitter.emit(step, parents, trigger):
            state.proposed = (*state.proposed[-15:], name)
        return name

    def _update_archive(self, step: Step, posterior: Posterior) -> None:
        if not posterior.signals:
            snapshot_from_trials(step, self._settings.front_size)
            return
        history, objectives = step.history, step.space.objectives
        names = list(dict.fromkeys([*history.elite_ids, *posterior.tried]))
        terms = self._surrogate.terms(names)
        values = [posterior.values(n, terms).mean(axis=(1, 2)) for n in objectives]
        utility = posterior.utility(terms).mean(axis=(1, 2))
        cells = [tuple(history.genomes[n]["cell"]) if self._settings.grid else () for n in names]
        rows = select_elites(cells, np.transpose(values), utility, self._settings.front_size)
        estimates: dict[str, dict[str, Interval]] = {names[row]: {} for row in rows}
        terms = terms[rows]
        for name, objective in objectives.items():
            drawn = posterior.values(name, terms, draws=True).mean(axis=1)
            bounds = drawn[:, :1] + np.outer(posterior_sd(drawn), (0, -1.96, 1.96))
            # Clipped to the values seen, or a share could be predicted below zero.
            bounds = objective.sign * np.clip(bounds, *posterior.signals[name].extremes)
            for row, (mean, *ends) in zip(rows, bounds.tolist(), strict=True):
                estimates[names[row]][name] = Interval(mean=mean, low=min(ends), high=max(ends))
        snapshot(step, estimates)
