"""Makes every attempt that a recorded harness can make on `blocks`, with the real tools.

python -m benchmarks.blocks.record [DESIGN ...] [--workers 2]
"""

from __future__ import annotations

import argparse
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import product

import polars as pl

from benchmarks.blocks.replay import ATTEMPTS, EXPERIMENT, SETTINGS, SPLITS, STARTS, genes_of, space
from evoharness.agents.designers.rewriter import Rewriter
from evoharness.eda_flow.cache import Cache, UserCache
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.eda_flow.tools.meter import metered
from evoharness.suites.timing.suite import TimingSuite
from evoharness.suites.timing.trial import attempter

Rows = list[dict[str, object]]


def real_suite(design: str, cache: Cache, walk: int = EXPERIMENT["walk"]) -> TimingSuite:
    given = {key: EXPERIMENT[key] for key in ("attempts", "target_gain")}
    flow = BuiltinFlow(cache, NANGATE45)
    return TimingSuite(Rewriter(), flow, cache, 1, [f"bundled:{design}"], walk=walk, **given)


def record(design: str) -> tuple[Rows, Rows]:
    suite, starts, attempts = real_suite(design, UserCache(5.0)), Rows(), Rows()
    for task, (key, start) in zip(suite.tasks, suite.starts.items(), strict=True):
        timing, judge = start.state.timing, suite.judges[design]
        figures = {"fmax_mhz": timing.fmax_mhz, "area_um2": timing.area_um2}
        starts.append({"task": task.id, **figures, **task.features})
        for values, family in product(product(*SETTINGS.values()), FAMILIES):
            settings = dict(zip(SETTINGS, values, strict=True))
            genome = space().seed_genome | genes_of(**settings)
            attempt = attempter(Rewriter(), genome, judge, start, suite.targets_mhz[key])
            with metered(free=start.results) as meter:
                made = attempt(family, [], 0).attempt
            found = {name: made.get(name) for name in ("outcome", "improved", *figures)}
            attempts.append(
                {"task": task.id, **settings, "family": family, **found, "cpu_s": meter.charged_s}
            )
    return starts, attempts


def main() -> None:
    named = [name.split(":")[1] for names in SPLITS.values() for name in names]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=named)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    with ProcessPoolExecutor(given.workers) as pool:
        futures = {pool.submit(record, design): design for design in given.designs}
        for future in as_completed(futures):
            for path, rows in zip((STARTS, ATTEMPTS), future.result(), strict=True):
                tables = [pl.DataFrame(rows, infer_schema_length=None)]
                if path.exists():
                    is_replaced = pl.col("task").str.starts_with(f"{futures[future]}/")
                    tables.append(pl.read_csv(path, infer_schema_length=None).filter(~is_replaced))
                table = pl.concat(tables, how="vertical_relaxed").sort("task", maintain_order=True)
                table.write_csv(path, float_precision=2)
            print(futures[future], flush=True)


if __name__ == "__main__":
    main()
