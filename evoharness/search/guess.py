"""The best guess with which a run ends: the policy that the surrogate rates best, unconfirmed."""

import math
from dataclasses import dataclass, replace

from pydantic import BaseModel

from evoharness.runs.history import History
from evoharness.search.confirmation.allocation import FINAL_STAKE, least_pairs
from evoharness.search.confirmation.power import Entry, PowerAnalysis, power_of
from evoharness.search.confirmation.sequential_test import FEWEST_PAIRS, Challenge, alpha_left
from evoharness.search.router import Policy, Rule, in_force, policy_id
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step

POWER = 0.8
"""Of the test that is priced, if the prediction is right."""
MOST_PAIRS = 100_000


@dataclass(frozen=True)
class Guess:
    challenger: str
    rule: Rule | None
    against: str
    """The policy that was in force."""
    objective: str
    gain: dict[str, float]
    """The prediction in that objective: its `mean`, and the `low` and `high` of its interval."""
    pairs: int
    """That would confirm it."""
    ordered: int
    """How many trials had been ordered."""

    @property
    def policy(self) -> Policy:
        return self.rule or self.challenger

    def challenge(self, step: Step, settings: SearchSettings) -> Challenge:
        pairs = max(FEWEST_PAIRS, step.room // 2)
        least = min(pairs, _least_pairs(step, settings))
        return Challenge(
            self.challenger, self.rule, self.objective, FINAL_STAKE, least, pairs, step.ordered
        )


class GuessState(BaseModel):
    guess: Guess | None = None
    guessed_at: int | None = None
    """Trials seen when it was made."""


def stored_guess(history: History) -> Guess | None:
    """None if nothing is expected to beat the policy in force."""
    guess = GuessState.model_validate(history.memory).guess
    return guess if guess and guess.against == policy_id(in_force(history)) else None


def best_guess(step: Step, analysis: PowerAnalysis, settings: SearchSettings) -> Guess | None:
    alpha = FINAL_STAKE * alpha_left(step.history, settings.alpha)
    entries = analysis.entries(max(step.ordered, FEWEST_PAIRS), alpha)
    if not (entry := max(entries, key=lambda entry: entry.gain, default=None)):
        return None
    effect, pairs = entry.effect, _pairs_needed(entry, alpha, _least_pairs(step, settings))
    sign, reach = (
        step.space.objectives[effect.objective].sign,
        1.96 * math.hypot(effect.sd, effect.unmodelled),
    )
    mean = sign * effect.gain
    return Guess(
        policy_id(entry.policy),
        entry.policy if isinstance(entry.policy, Rule) else None,
        policy_id(in_force(step.history)),
        effect.objective,
        {"mean": mean, "low": mean - reach, "high": mean + reach},
        pairs,
        step.ordered,
    )


def _least_pairs(step: Step, settings: SearchSettings) -> int:
    return least_pairs(len(step.history.task_ids("search", "validation")), step.ordered, settings)


def _pairs_needed(entry: Entry, alpha: float, least: int) -> int:
    taken_as_true = replace(entry.effect, sd=0.0, chance=1.0)
    pairs = max(least, math.ceil(-math.log2(alpha)) + 1)
    while pairs < MOST_PAIRS and power_of(taken_as_true, pairs, alpha) < POWER:
        pairs += 1 + pairs // 20
    return pairs
