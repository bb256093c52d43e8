"""What a search takes from an earlier run: its best genomes, and its trials as a guide.

They are copied into the new run, which so needs the old folder only to start. No old trial is a
trial of the new run, and so none can confirm anything.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from pydantic import BaseModel

from evoharness.errors import UsageError
from evoharness.runs.history import History, Order, Trial, read_history
from evoharness.runs.limits import Allowance
from evoharness.runs.rows import RunRow, TaskEntry
from evoharness.runs.suite import Genome
from evoharness.search.genome.genes import InvalidGenome
from evoharness.search.genome.space import Space, genome_id
from evoharness.search.guess import stored_guess
from evoharness.search.router import in_force, members_of
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Candidate, Step
from evoharness.search.surrogate.encoding import Floats
from evoharness.search.surrogate.posterior import Fit, Posterior, Surrogate

MOST_TRIALS, MOST_TASKS, MOST_INHERITED = 2000, 48, 24
_FITS = 3
"""Each goes on from the last, as they do in the course of a run."""


class PriorState(BaseModel):
    prior: str | None = None
    """The id of the text that holds the `Evidence`."""


class Evidence(BaseModel):
    features: dict[str, dict[str, float]]
    """By task."""
    genomes: dict[str, dict[str, object]]
    """By their ids in the new run, which may have other genes."""
    trials: list[tuple[str, str, dict[str, float]]]
    """Genome, task, and value by objective."""
    best: list[str]
    """The members of its answer and of its best guess, and then its elites."""


def read_evidence(folder: Path, space: Space) -> Evidence:
    old = read_history(folder)
    genomes: dict[str, Genome] = {}
    for name, row in old.genomes.items():
        with suppress(InvalidGenome):
            shared = {gene: row["genome"][gene] for gene in space.live if gene in row["genome"]}
            if shared:
                genomes[name] = space.check({**space.seed_genome, **shared})
    searched = set(old.task_ids("search"))
    usable = (t for _, t in sorted(old.trials.items()) if t.values and t.order.genome_id in genomes)
    trials = [trial for trial in usable if trial.order.task_id in searched][-MOST_TRIALS:]
    tasks = dict(Counter(trial.order.task_id for trial in trials).most_common(MOST_TASKS))
    if len({genome_id(genomes[trial.order.genome_id]) for trial in trials}) < 2:
        raise UsageError(f"search.prior: {folder} tried no two genomes that fit this run's genes.")
    guess = stored_guess(old)
    policies = [guess.policy] if guess else []
    best = [name for policy in [*policies, in_force(old)] for name in members_of(policy)]
    ids = {name: genome_id(genome) for name, genome in genomes.items()}
    best = list(dict.fromkeys(ids[name] for name in best + old.elite_ids if name in ids))
    used = {*best, *(ids[trial.order.genome_id] for trial in trials)}
    return Evidence(
        features={t["id"]: t["features"] for t in old.run["tasks"] if t["id"] in tasks},
        genomes={ids[name]: dict(genomes[name]) for name in ids if ids[name] in used},
        trials=[
            (ids[t.order.genome_id], t.order.task_id, dict(t.values))
            for t in trials
            if t.order.task_id in tasks
        ],
        best=best[:MOST_INHERITED],
    )


def inherit(step: Step, evidence: Evidence) -> None:
    for name in evidence.best:
        step.enrol(Candidate(evidence.genomes[name], "prior", trigger="it did well in the prior"))


def consult(
    surrogate: Surrogate,
    evidence: Evidence,
    space: Space,
    genes: Sequence[str],
    settings: SearchSettings,
) -> None:
    """Fits a surrogate of its own to the old trials, and has it predict for the new tasks."""
    new = {task["id"]: task["features"] for task in surrogate.tasks}
    ids = {
        name: name if new.get(name) == features else f"prior {name}"
        for name, features in evidence.features.items()
    }
    tasks = [*surrogate.tasks]
    tasks += (
        TaskEntry(id=ids[name], features=features, split="search")
        for name, features in evidence.features.items()
        if ids[name] not in new
    )
    history = History()
    history.run = cast(RunRow, {"tasks": tasks})
    history.genomes = {n: Candidate(g, "prior").row((), 0) for n, g in evidence.genomes.items()}
    for number, (name, task_id, values) in enumerate(evidence.trials):
        order, known = Order(name, ids[task_id], 0, "search"), dict.fromkeys(space.objectives, 0.0)
        history.trials[number] = Trial(order, "passed", known | values, 0.0, 0.0, 0)
    step = Step(history, space, 0, len(history.trials), Allowance(0, 1.0, None), 0)
    own, fits = Surrogate(history, space, genes, settings, tasks), dict[str, Fit]()
    for _ in range(_FITS):
        posterior = Posterior(step, own, fits, 0, 1.0)
        fits = {name: replace(fit, seen=0) for name, fit in posterior.fits.items()}

    def predict(name: str, terms: Floats) -> Floats:
        values = posterior.values(name, terms)[..., 0] - posterior.signals[name].levels
        return values[:, : len(new)]

    surrogate.earlier = {name: partial(predict, name) for name in posterior.weights}
    surrogate.inherited = evidence.best
