"""The share of the attainable gain on unseen tasks: against the peers, and with parts off.

python -m benchmarks.search.gains peers|ablations [--seeds 48] [--cases blends ...]
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from benchmarks.search.landscapes import Landscape, Shape
from benchmarks.search.peers import Table, fair_router, pyribs, tpe
from benchmarks.search.runner import DEFAULTS, FIRST_SEED, figure, for_seeds, print_row, run
from evoharness.runs.suite import Genome
from evoharness.search.settings import SearchSettings
from evoharness.search.summary import Summary

CASES: dict[str, tuple[Shape, int]] = {
    "specialists": ("specialists", 600),
    "one_best": ("one_best", 600),
    "blends": ("blends", 600),
    "blends_3000": ("blends", 3000),
    "balance": ("balance", 600),
    "trap": ("trap", 600),
}
PEERS = ("pyribs", "optuna", "greedy", "pass_set", "sampling")
ABLATIONS = {
    "grid": SearchSettings(grid=False),
    "pooling": SearchSettings(pooling=False),
    "confirmation": SearchSettings(confirmation=False),
    "router": SearchSettings(router_size=1),
}


def table_of(summary: Summary, landscape: Landscape) -> Table:
    passes: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for trial in summary.history.trials.values():
        passes[trial.order.genome_id][trial.order.task_id].append(trial.outcome == "passed")
    rates = [[fmean(row[task.id]) for task in landscape.tasks] for row in passes.values()]
    return Table([summary.genome(name) for name in passes], rates)


def peer(name: str, landscape: Landscape, trials: int, seed: int) -> tuple[Genome, Table]:
    if name in ("pyribs", "optuna"):
        table = (pyribs if name == "pyribs" else tpe)(landscape, trials, seed)
        return table.best, table
    summary = run(landscape, trials, seed, SearchSettings.model_validate({"name": name}))
    return summary.champion, table_of(summary, landscape)


def own_share(shape: Shape, trials: int, settings: SearchSettings, seed: int) -> float:
    landscape = Landscape(shape, seed)
    return landscape.share(run(landscape, trials, seed, settings).route)


def peer_share(name: str, shape: Shape, trials: int, seed: int) -> tuple[float, float]:
    """With its champion, and with a router."""
    landscape = Landscape(shape, seed)
    champion, table = peer(name, landscape, trials, seed)
    return landscape.share(lambda _: champion), landscape.share(fair_router(table, landscape.tasks))


def peer_shares(name: str, shape: Shape, trials: int, seeds: range) -> Sequence[float]:
    """With its champion or with a router, whichever turns out better over all the seeds."""
    both = for_seeds(partial(peer_share, name, shape, trials), seeds)
    return max(zip(*both, strict=True), key=fmean)


def difference(first: Sequence[float], second: Sequence[float]) -> str:
    """Paired by seed, and so by landscape."""
    return figure((a - b for a, b in zip(first, second, strict=True)), sign="+")


def against_peers(seeds: range, cases: list[str]) -> None:
    print_row(["Landscape", "Trials", "archive", *PEERS, "Lead", "Ratio"], head=True)
    for shape, trials in (CASES[case] for case in cases):
        own = for_seeds(partial(own_share, shape, trials, DEFAULTS), seeds)
        others = [peer_shares(name, shape, trials, seeds) for name in PEERS]
        best = max(others, key=fmean)
        lead = difference(own, best), f"{fmean(own) / fmean(best):.2f}x"
        print_row([shape, trials, figure(own), *map(figure, others), *lead])


def ablations(seeds: range, cases: list[str]) -> None:
    print_row(["Landscape", "Trials", "All on", *(f"No {part}" for part in ABLATIONS)], head=True)
    for shape, trials in (CASES[case] for case in cases):
        whole, *without = (
            for_seeds(partial(own_share, shape, trials, settings), seeds)
            for settings in (DEFAULTS, *ABLATIONS.values())
        )
        print_row([shape, trials, figure(whole), *(difference(off, whole) for off in without)])


if __name__ == "__main__":
    tables = {"peers": against_peers, "ablations": ablations}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, default=48)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    first = arguments.first_seed
    tables[arguments.table](range(first, first + arguments.seeds), arguments.cases)
