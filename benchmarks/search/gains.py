"""The share of the attainable gain on unseen tasks: against the peers, and with parts off.

python -m benchmarks.search.gains peers|ablations [--seeds 12] [--cases blends ...]
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from statistics import fmean

from benchmarks.search.landscapes import Landscape, Shape
from benchmarks.search.peers import Table, fair_router, pyribs, tpe
from benchmarks.search.runner import figure, print_row, run
from evoharness.search.settings import Settings
from evoharness.search.suite import Genome
from evoharness.search.summary import Summary

CASES: dict[str, tuple[Shape, int]] = {
    "specialists": ("specialists", 600),
    "one_best": ("one_best", 600),
    "blends": ("blends", 600),
    "blends_3000": ("blends", 3000),
}
PEERS = ("pyribs", "optuna", "greedy", "pass_set", "sampling")
ABLATIONS = {
    "grid": Settings(grid=False),
    "pooling": Settings(pooling=False),
    "confirmation": Settings(confirmation=False),
    "router": Settings(router_size=1),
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
    summary = run(landscape, trials, seed, Settings.model_validate({"name": name}))
    return summary.champion, table_of(summary, landscape)


def peer_shares(name: str, shape: Shape, trials: int, seeds: range) -> list[float]:
    """With its champion or with a router, whichever turns out better over all the seeds."""
    single, routed = [], []
    for seed in seeds:
        landscape = Landscape(shape, seed)
        champion, table = peer(name, landscape, trials, seed)
        single.append(landscape.share(lambda _, genome=champion: genome))
        routed.append(landscape.share(fair_router(table, landscape.tasks)))
    return max(single, routed, key=fmean)


def against_peers(seeds: range, cases: list[str]) -> None:
    print_row(["Landscape", "Trials", "archive", *PEERS, "Over the best peer"], head=True)
    for shape, trials in (CASES[case] for case in cases):
        landscapes = {seed: Landscape(shape, seed) for seed in seeds}
        own = [land.share(run(land, trials, seed).route) for seed, land in landscapes.items()]
        others = [peer_shares(name, shape, trials, seeds) for name in PEERS]
        ratio = fmean(own) / max(map(fmean, others))
        print_row([shape, trials, figure(own), *map(figure, others), f"{ratio:.2f}x"])


def ablations(seeds: range) -> None:
    shapes: list[Shape] = ["specialists", "blends", "one_best"]
    print_row(["Switched off", *shapes, "Cells with an elite"], head=True)
    for part, settings in ABLATIONS.items():
        figures, cells = [], []
        for shape in shapes:
            runs = [(land := Landscape(shape, s), run(land, 600, s, settings)) for s in seeds]
            figures.append(figure(land.share(summary.route) for land, summary in runs))
            cells += [len({tuple(e["cell"]) for e in summary.elites}) for _, summary in runs]
        print_row([part, *figures, f"{fmean(cells):.0f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["peers", "ablations"])
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), help="for peers")
    arguments = parser.parse_args()
    if arguments.table == "peers":
        against_peers(range(arguments.seeds), arguments.cases)
    else:
        ablations(range(arguments.seeds))
