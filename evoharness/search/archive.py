"""The grid: a bounded Pareto front in each cell, over the current estimates.

It is rebuilt from all recent genomes each time, so a runner-up returns when an elite's luck fades.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from pymoo.indicators.hv import HV
from pymoo.util.nds.non_dominated_sorting import find_non_dominated

from evoharness.runs.rows import ArchiveRow, Elite, Interval
from evoharness.search.estimates import intervals
from evoharness.search.genome.space import Cell, Space
from evoharness.search.step import Step
from evoharness.search.surrogate.encoding import Floats


def select_elites(cells: Sequence[Cell], values: Floats, worth: Floats, size: int) -> list[int]:
    """The rows that are elites, cell by cell. More is better in every column of `values`.

    A front that is too long keeps its worthiest member, then each time the one farthest from
    those kept, so that it still spans the trade-offs.
    """
    members = defaultdict(list)
    for row in np.argsort(-worth, kind="stable"):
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
    """Ever more seldom, so that even a very long run has under a hundred."""
    last: int = step.recall("reviewed", 0)
    return step.seen >= last + max(2, min(last // 2, 12), last // 6)


def snapshot_from_trials(step: Step, size: int) -> None:
    """Record the archive as each genome's own trials have it, with no pooling."""
    recent = [trial.order.genome_id for trial in step.trials(step.recall("reviewed", 0))]
    found = {
        n: intervals(step.trials_of(n)) for n in dict.fromkeys(step.history.elite_ids + recent)
    }
    if names := [name for name in found if found[name]]:
        objectives = step.space.objectives.items()
        values = np.array(
            [[o.sign * found[n][key]["mean"] for key, o in objectives] for n in names]
        )
        cells = [tuple(step.history.genomes[name]["cell"]) for name in names]
        rows = select_elites(cells, values, values[:, 0], size)
        snapshot(step, {names[row]: found[names[row]] for row in rows})


def snapshot(step: Step, estimates: Mapping[str, dict[str, Interval]]) -> None:
    """Record these elites as the archive, unless it was just recorded."""
    space, last = step.space, step.history.archive
    if step.recall("reviewed") != step.seen:
        step.memory["reviewed"] = step.seen
    if last and last["trial"] == step.seen:
        return
    elites = [
        Elite(
            genome_id=name,
            cell=step.history.genomes[name]["cell"],
            trials=sum(bool(trial.values) for trial in step.trials_of(name)),
            estimates=by_objective,
        )
        for name, by_objective in estimates.items()
    ]
    fronts = defaultdict(list)
    for elite in elites:
        fronts[tuple(elite["cell"])].append(elite)
    row = ArchiveRow(
        kind="archive",
        trial=step.seen,
        elites=elites,
        coverage=len(fronts) / math.prod(len(space.labels(name)) for name in space.descriptors),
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
