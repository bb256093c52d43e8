"""The grid: a bounded Pareto front in each cell, over the current estimates.

Each snapshot is built from all recent genomes, so a runner-up can replace an overrated elite.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from pymoo.indicators.hv import HV
from pymoo.util.nds.non_dominated_sorting import find_non_dominated

from evoharness.runs.rows import ArchiveRow, Elite, Interval
from evoharness.search.estimates import estimate
from evoharness.search.genome.space import Cell, Space
from evoharness.search.step import Step
from evoharness.search.surrogate.encoding import Floats


def select_elites(cells: Sequence[Cell], values: Floats, utility: Floats, size: int) -> list[int]:
    """The rows that are elites, cell by cell. More is better in every column of `values`.

    A front that is too long keeps the member of highest utility, then each time the one farthest
    from those kept, so that it still spans the trade-offs.
    """
    members = defaultdict(list)
    for row in np.argsort(-utility, kind="stable"):
        members[cells[row]].append(int(row))
    scaled = values / np.maximum(np.ptp(values, axis=0), 1e-12)
    elites = []
    for cell in sorted(members):
        front = [members[cell][i] for i in sorted(find_non_dominated(-values[members[cell]]))]
        kept = front[:1]
        while len(kept) < size:
            gaps = np.abs(scaled[front, None] - scaled[kept]).sum(axis=2).min(axis=1)
            if gaps.max() == 0:
                break
            kept.append(front[int(gaps.argmax())])
        elites += kept
    return elites


def snapshot_is_due(step: Step) -> bool:
    """The gaps grow with the run, so that even a very long one has under a hundred snapshots."""
    last = step.common.last_snapshot
    return step.seen >= last + max(2, min(last // 2, 12), last // 6)


def snapshot_from_trials(step: Step, size: int) -> None:
    """Record the archive from each genome's own trials, with no surrogate."""
    objectives, estimates = step.space.objectives, {}
    recent = [trial.order.genome_id for trial in step.trials(step.common.last_snapshot)]
    for name in dict.fromkeys(step.history.elite_ids + recent):
        if trials := [trial for trial in step.trials_of(name) if trial.values]:
            estimates[name] = {
                key: estimate((t.order.task_id, t.values[key]) for t in trials).interval
                for key in objectives
            }
    if names := list(estimates):
        means = np.array([[e[key]["mean"] for key in objectives] for e in estimates.values()])
        values = means * [objective.sign for objective in objectives.values()]
        cells = [tuple(step.history.genomes[name]["cell"]) for name in names]
        rows = select_elites(cells, values, values[:, 0], size)
        snapshot(step, {names[row]: estimates[names[row]] for row in rows})


def snapshot(step: Step, estimates: Mapping[str, dict[str, Interval]]) -> None:
    """Record these elites as the archive, unless it was just recorded."""
    space, last = step.space, step.history.archive
    if step.common.last_snapshot != step.seen:
        step.common.last_snapshot = step.seen
    if last and last["trial"] == step.seen:
        return
    elites, fronts = [], defaultdict(list)
    for name, by_objective in estimates.items():
        cell = step.history.genomes[name]["cell"]
        trials = sum(bool(trial.values) for trial in step.trials_of(name))
        elites.append(Elite(genome_id=name, cell=cell, trials=trials, estimates=by_objective))
        fronts[tuple(cell)].append(elites[-1])
    row = ArchiveRow(
        kind="archive",
        trial=step.seen,
        elites=elites,
        coverage=len(fronts) / math.prod(space.grid_shape),
        hypervolume=hypervolume(space, elites),
        qd_score=sum(hypervolume(space, front) for front in fronts.values()),
    )
    step.rows.append(row)


def hypervolume(space: Space, elites: Sequence[Elite]) -> float:
    """The share of the box of the metrics' declared ranges that the elites dominate."""
    shortfalls = []
    for name in space.metrics or space.objectives:
        objective = space.objectives[name]
        low, high = objective.range
        means = np.array([elite["estimates"][name]["mean"] for elite in elites])
        shortfalls.append((high - means if objective.maximize else means - low) / (high - low))
    return float(HV(ref_point=np.ones(len(shortfalls)))(np.clip(np.transpose(shortfalls), 0, 1)))
