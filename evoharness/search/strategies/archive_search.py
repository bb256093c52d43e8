"""The default strategy: search with a surrogate, keep an archive, and confirm the best."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from evoharness.runs.history import History
from evoharness.runs.rows import Interval
from evoharness.search.archive import select_elites, snapshot, snapshot_from_trials, snapshot_is_due
from evoharness.search.confirmation.allocation import Allocation
from evoharness.search.confirmation.nomination import Nominees
from evoharness.search.confirmation.power import PowerAnalysis
from evoharness.search.confirmation.sequential_test import Challenge, SequentialTest
from evoharness.search.confirmation.verdicts import decide
from evoharness.search.genome.space import Space
from evoharness.search.guess import GuessState, best_guess, stored_guess
from evoharness.search.prior import Evidence, consult
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step, derive_seed
from evoharness.search.strategies.proposals import ProposerEmitter
from evoharness.search.strategies.thompson_sampling import explore, leaders, sample
from evoharness.search.surrogate.posterior import Fit, Posterior, Surrogate, posterior_sd

SEARCH_DRAWS, SNAPSHOT_DRAWS = 8, 32
PANEL, TRIALS_PER_PANEL_TASK = 24, 12
"""Of more tasks, the search takes so many, and twice as many whenever each has had those trials."""
PARENT_TRIALS = 3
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


class ArchiveSearch:
    def __init__(
        self,
        history: History,
        space: Space,
        settings: SearchSettings,
        emitter: ProposerEmitter | None,
        evidence: Evidence | None,
    ) -> None:
        self._history, self._space, self._settings = history, space, settings
        self._emitter, self._evidence = emitter, evidence
        self._tasks = [task for task in history.run["tasks"] if task["split"] == "search"]
        if len(self._tasks) > PANEL:
            self._tasks.sort(key=lambda task: derive_seed(task["id"]))
        self._surrogate = self._for_panel(PANEL)

    def step(self, step: Step) -> None:
        if step.state(ArchiveState).challenges:
            self._confirm(step)
            return
        if self._tests_the_guess(step):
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
        guessing = step.state(GuessState)
        posterior = self._posterior(step, SNAPSHOT_DRAWS, final=True)
        self._update_archive(step, posterior)
        if guessing.guessed_at == step.seen or not posterior.weights:
            return
        nominees = Nominees(step, posterior, self._settings.router_size, refine=True)
        guess = best_guess(step, PowerAnalysis(nominees), self._settings)
        # A run that goes on with higher limits must plan its test afresh.
        guessing.guess, guessing.guessed_at, state.trials_needed = guess, step.seen, None
        if guess:
            nominees.enrol(guess.policy)
        if guess and not self._settings.confirmation:
            reason = f"{guess.challenger} is promoted unconfirmed: the surrogate rates it best."
            decide(step, guess.policy, "promoted", guess.objective, reason, pairs=0, gains={})

    def _tests_the_guess(self, step: Step) -> bool:
        """It does where a finished run is given about what its best guess was said to cost."""
        guess = stored_guess(step.history)
        if not (guess and guess.ordered == step.ordered and 1.5 <= step.room / guess.pairs <= 2.5):
            return False
        state = step.state(ArchiveState)
        state.challenges, step.state(GuessState).guess = (
            (guess.challenge(step, self._settings),),
            None,
        )
        return True

    def _posterior(self, step: Step, draws: int, *, final: bool = False) -> Posterior:
        state = step.state(ArchiveState)
        laps = len(step.history.orders) // (PANEL * TRIALS_PER_PANEL_TASK)
        if (size := min(PANEL << laps.bit_length(), len(self._tasks))) > len(self._surrogate.tasks):
            self._surrogate = self._for_panel(size)
        posterior = Posterior(step, self._surrogate, state.fits, draws, 1.1 if final else 1.4)
        if posterior.fits != state.fits:
            state.fits = posterior.fits
        return posterior

    def _for_panel(self, size: int) -> Surrogate:
        space, settings = self._space, self._settings
        genes = list(space.live) if self._emitter else space.mutable
        surrogate = Surrogate(self._history, space, genes, settings, self._tasks[:size])
        if self._evidence:
            consult(surrogate, self._evidence, space, genes, settings)
        return surrogate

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
        nominees = Nominees(step, posterior, self._settings.router_size, refine=final)
        analysis = PowerAnalysis(nominees)
        entry = allocation.final_entry(analysis)
        needed = allocation.trials_needed(entry)
        # Less than a batch more of search is not worth the wait for its results.
        due = step.room <= allocation.reserve(needed) + (step.batch if final else 0)
        state.trials_needed = needed if entry or not due else 0
        if not due:
            entry = allocation.early_entry(analysis, posterior)
        # A test that falls due unexpectedly is left to the next step, which refines it first.
        if entry and (final or not due):
            nominees.enrol(entry.policy)
            state.challenges = (allocation.challenge(entry, final=due),)
        return entry is not None

    def _search(self, step: Step, posterior: Posterior, room: int) -> None:
        state, task_ids = step.state(ArchiveState), list(self._surrogate.task_index)
        trials = min(step.batch, room)
        if name := self._propose(step, posterior):
            tried = [t.order.task_id for t in step.trials(step.seen - PANEL)]
            # Beside trials of others, a new genome's say something from the first.
            choices = step.rng.sample(task_ids, len(task_ids))
            choices.sort(key=lambda task_id: task_id not in tried)
            for number in range(min(PROPOSAL_TRIALS, room)):
                step.search(name, choices[number % len(choices)])
                trials -= 1
        if numbers := range(state.search_trials, state.search_trials + trials):
            state.search_trials = numbers.stop
            if posterior.weights:
                sample(step, posterior, state.proposed, numbers)
            else:
                explore(step, posterior, numbers, seed_only=bool(self._emitter and step.seen < 2))

    def _propose(self, step: Step, posterior: Posterior) -> str | None:
        state = step.state(ArchiveState)
        if not (self._emitter and step.ordered >= state.propose_at):
            return None
        # One trial says too little to find a harness's commonest failure.
        counts = {name: len(step.trials_of(name)) for name in posterior.tried}
        enough = min(PARENT_TRIALS, max([2, *counts.values()]))
        if not (known := [name for name, count in counts.items() if count >= enough]):
            return None
        # A run of few trials has few to spare for mutations, which know less than a proposer.
        often = max(PROPOSAL_TRIALS + 2, (step.ordered + step.room) // 10)
        state.propose_at = step.ordered + min(self._settings.proposal_every, often)
        best = leaders(posterior, known) if posterior.weights else known[:1]
        parents = [step.rng.choice(best)]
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
            own = [posterior.unmodelled(name, len(step.trials_of(names[row]))) for row in rows]
            sds = np.hypot(posterior_sd(drawn), own)
            bounds = drawn[:, :1] + np.outer(sds, (0, -1.96, 1.96))
            # Clipped to the values seen, or a share could be predicted below zero.
            bounds = objective.sign * np.clip(bounds, *posterior.signals[name].extremes)
            for row, (mean, *ends) in zip(rows, bounds.tolist(), strict=True):
                estimates[names[row]][name] = Interval(mean=mean, low=min(ends), high=max(ends))
        snapshot(step, estimates)
