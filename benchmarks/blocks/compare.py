"""The searches on the recording of `blocks`, at equal CPU: what each answer gains over the seed.

python -m benchmarks.blocks.compare [--seeds 20] [--minutes 10 30 90] [--splits held_out]
"""

from __future__ import annotations

from functools import partial
from random import Random
from statistics import fmean

import optuna

from benchmarks.blocks.replay import (
    HAND_WRITTEN,
    SEARCH,
    SETTINGS,
    Replay,
    genes_of,
    settings_of,
    space,
)
from benchmarks.search.peers import Policy
from benchmarks.search.runner import arguments, figure, for_seeds, print_row, run_within
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.runs.limits import Limits
from evoharness.runs.suite import Genome
from evoharness.search.settings import SearchSettings
from evoharness.search.summary import Summary

OTHERS = ("greedy", "pass_set", "sampling", "optuna")


def search(suite: Replay, name: str, minutes: float, seed: int) -> Summary:
    settings, limits = SearchSettings(name=name, **SEARCH), Limits(cpu_hours=minutes / 60)
    return run_within(limits, suite, space(), settings, seed)


def tpe(suite: Replay, minutes: float, seed: int) -> Genome:
    """Optuna's default sampler from the seed harness, with its pruner for a mean over tasks."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler, pruner = optuna.samplers.TPESampler(seed=seed), optuna.pruners.WilcoxonPruner()
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    first, rng, left_s = space().seed_genome, Random(seed), 60 * minutes
    roots = {family: first["fix_families"].get(family, 0) ** (1 / 3) for family in FAMILIES}
    study.enqueue_trial(roots | dict(zip(SETTINGS, settings_of(first), strict=True)))
    scored = [(-float("inf"), first)]
    while left_s > 0:
        trial, margins = study.ask(), list[float]()
        weights = {family: trial.suggest_float(family, 0, 1) ** 3 + 1e-9 for family in FAMILIES}
        chosen = {name: trial.suggest_categorical(name, some) for name, some in SETTINGS.items()}
        genome = space().check({**first, **genes_of(**chosen), "fix_families": weights})
        for number in rng.sample(range(len(suite.tasks)), len(suite.tasks)):
            result = suite.run(genome, suite.tasks[number], rng.getrandbits(63))
            left_s -= result.spent_cpu_s
            margins.append(result.metrics["margin"])
            trial.report(margins[-1], number)
            if left_s <= 0 or trial.should_prune():
                break
        else:
            scored.append((fmean(margins), genome))
        # As Optuna advises for this pruner, a pruned trial tells the sampler its mean so far.
        study.tell(trial, fmean(margins))
    return max(scored, key=lambda pair: pair[0])[1]


def gains(suite: Replay, minutes: float, seed: int) -> dict[str, dict[str, float]]:
    """By split, and by what made the policy."""
    own, best = search(suite, "archive", minutes, seed), tpe(suite, minutes, seed)
    policies: dict[str, Policy] = {
        "confirmed": own.route,
        "best guess": partial(own.route, confirmed=False),
        **{name: search(suite, name, minutes, seed).route for name in OTHERS[:3]},
        "optuna": lambda _: best,
    }
    return {
        split: {name: suite.gain(tasks, policy) for name, policy in policies.items()}
        for split, tasks in suite.splits.items()
    }


def main() -> None:
    suite = Replay()
    given = arguments(__doc__, minutes=("10", "30", "90"), splits=suite.splits)
    rows = {split: list[list[str]]() for split in given.splits}
    for minutes in given.minutes:
        each = for_seeds(partial(gains, suite, float(minutes)), given.seeds)
        for split, table in rows.items():
            found = {name: [one[split][name] for one in each] for name in each[0][split]}
            own, other = found["confirmed"], max((found[name] for name in OTHERS), key=fmean)
            lead = figure((a - b for a, b in zip(own, other, strict=True)), "+", digits=3)
            figures = (figure(values, digits=3) for values in found.values())
            table.append([minutes, *figures, lead, f"{fmean(own) / fmean(other):.2f}x"])
    for split, table in rows.items():
        tasks = suite.splits[split]
        by_hand = suite.gain(tasks, lambda _: space().completed(HAND_WRITTEN))
        print(f"\n{len(tasks)} {split} tasks. The hand-written harness gains {by_hand:.3f}.\n")
        print_row(["CPU-minutes", "Confirmed", "Best guess", *OTHERS, "Lead", "Ratio"], head=True)
        for row in table:
            print_row(row)


if __name__ == "__main__":
    main()
