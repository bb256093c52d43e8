"""The share of the attainable gain on unseen tasks: against the peers, and with parts off.

python -m benchmarks.search.gains [--seeds 48] [--cases blends_60 ...] [--tables peers]
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from benchmarks.search.landscapes import Landscape, Shape
from benchmarks.search.peers import (
    Table,
    fair_router,
    nearest_task_router,
    pyribs,
    random_search,
    tpe,
)
from benchmarks.search.runner import DEFAULTS, arguments, figure, for_seeds, print_row, run
from evoharness.runs.suite import Genome
from evoharness.search.settings import SearchSettings
from evoharness.search.summary import Summary

BUDGETS: dict[Shape, tuple[int, ...]] = {
    "specialists": (60, 150, 600),
    "blends": (60, 150, 600, 3000),
    "scarce": (60, 150, 600),
    "one_best": (600,),
    "balance": (60, 600),
    "trap": (60, 600),
}
CASES = {f"{shape}_{n}": (shape, n) for shape, budgets in BUDGETS.items() for n in budgets}
OUTSIDE = {"random": random_search, "pyribs": pyribs, "optuna": tpe}
PEERS = (*OUTSIDE, "greedy", "pass_set")
ABLATIONS = {
    "grid": SearchSettings(grid=False),
    "pooling": SearchSettings(pooling=False),
    "router": SearchSettings(router_size=1),
}


def table_of(summary: Summary, landscape: Landscape) -> Table:
    passes: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for trial in summary.history.trials.values():
        passes[trial.order.genome_id][trial.order.task_id].append(trial.outcome == "passed")
    rates = [[fmean(row[task.id]) for task in landscape.tasks] for row in passes.values()]
    return Table([summary.genome(name) for name in passes], rates)


def peer(name: str, landscape: Landscape, trials: int, seed: int) -> tuple[Genome, Table]:
    if name in OUTSIDE:
        table = OUTSIDE[name](landscape, trials, seed)
        return table.best, table
    summary = run(landscape, trials, seed, SearchSettings.model_validate({"name": name}))
    return summary.champion, table_of(summary, landscape)


def own_share(shape: Shape, trials: int, settings: SearchSettings, seed: int) -> list[float]:
    """Of the best guess, and of the confirmed answer."""
    landscape = Landscape(shape, seed)
    route = run(landscape, trials, seed, settings).route
    return [landscape.share(partial(route, confirmed=False)), landscape.share(route)]


def peer_share(name: str, shape: Shape, trials: int, seed: int) -> list[float]:
    """With its champion, and with each router."""
    landscape = Landscape(shape, seed)
    champion, table = peer(name, landscape, trials, seed)
    routers = (router(table, landscape.tasks) for router in (fair_router, nearest_task_router))
    return [landscape.share(lambda _: champion), *map(landscape.share, routers)]


def peer_shares(name: str, shape: Shape, trials: int, seeds: range) -> Sequence[float]:
    """With whichever of those turns out best over all the seeds."""
    each = for_seeds(partial(peer_share, name, shape, trials), seeds)
    return max(zip(*each, strict=True), key=fmean)


def difference(first: Sequence[float], second: Sequence[float]) -> str:
    """Paired by seed, and so by landscape."""
    return figure((a - b for a, b in zip(first, second, strict=True)), sign="+")


def against_peers(seeds: range, cases: list[str]) -> None:
    print_row(
        ["Landscape", "Trials", "Confirmed", "Best guess", *PEERS, "Lead", "Ratio"], head=True
    )
    for shape, trials in (CASES[case] for case in cases):
        guess, confirmed = zip(
            *for_seeds(partial(own_share, shape, trials, DEFAULTS), seeds), strict=True
        )
        others = [peer_shares(name, shape, trials, seeds) for name in PEERS]
        best = max(others, key=fmean)
        lead = difference(guess, best), f"{fmean(guess) / fmean(best):.2f}x"
        means = (f"{fmean(other):.2f}" for other in others)
        print_row([f"`{shape}`", trials, figure(confirmed), figure(guess), *means, *lead])


def ablations(seeds: range, cases: list[str]) -> None:
    """Of the best guess."""
    print_row(["Landscape", "Trials", "All on", *(f"No {part}" for part in ABLATIONS)], head=True)
    for shape, trials in (CASES[case] for case in cases):
        whole, *without = (
            [guess for guess, _ in for_seeds(partial(own_share, shape, trials, settings), seeds)]
            for settings in (DEFAULTS, *ABLATIONS.values())
        )
        print_row([shape, trials, figure(whole), *(difference(off, whole) for off in without)])


if __name__ == "__main__":
    tables = {"peers": against_peers, "ablations": ablations}
    given = arguments(__doc__, cases=CASES, tables=tables)
    for table in given.tables:
        tables[table](given.seeds, given.cases)
