"""What an earlier run of 600 trials is worth to a new one, and what a misleading one costs.

python -m benchmarks.search.priors [--seeds 24]
"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.search.landscapes import Landscape, Shape
from benchmarks.search.runner import DEFAULTS, SPACE, arguments, figure, for_seeds, print_row, run
from evoharness.runs.limits import Limits
from evoharness.search.engine import evolve
from evoharness.search.settings import SearchSettings

TRIALS = 100
COLUMNS = (
    f"None, {TRIALS} trials", f"None, {2 * TRIALS}", f"Related, {TRIALS}", f"Unrelated, {TRIALS}",
)  # fmt: skip


def shares(shape: Shape, seed: int) -> list[float]:
    """Of the best guess and of the answer in each column; then, false promotions."""
    with TemporaryDirectory() as folder:
        evolve(Landscape(shape, seed), SPACE, DEFAULTS, Limits(trials=600), Path(folder), seed=seed)
        guided, related = SearchSettings(prior=folder), Landscape(shape, seed, cousin=True)
        found = []
        for landscape, trials, settings in (
            (related, TRIALS, DEFAULTS),
            (related, 2 * TRIALS, DEFAULTS),
            (related, TRIALS, guided),
            (Landscape(shape, seed + 10_000), TRIALS, guided),
        ):
            route = run(landscape, trials, seed + 1, settings).route
            found += landscape.share(partial(route, confirmed=False)), landscape.share(route)
        return [*found, run(Landscape("flat", seed), TRIALS, seed + 1, guided).promotions]


def main() -> None:
    seeds = arguments(__doc__).seeds
    print_row(["Landscape", "Policy", *COLUMNS, "False promotions"], head=True)
    shapes: tuple[Shape, ...] = ("specialists", "blends")
    for shape in shapes:
        *columns, false = zip(*for_seeds(partial(shares, shape), seeds), strict=True)
        print_row([shape, "best guess", *map(figure, columns[::2]), ""])
        print_row(
            [shape, "confirmed", *map(figure, columns[1::2]), f"{sum(false)} of {len(false)}"]
        )


if __name__ == "__main__":
    main()
