"""Real attempts a minute on two Dask workers, as a ratio to one.

python -m benchmarks.cluster [DESIGN [ATTEMPTS]]
"""

from __future__ import annotations

import sys
import time
from contextlib import closing
from pathlib import Path

import distributed

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.process import scratch
from evoharness.runs.executors.dask import DaskPool


def attempts_a_minute(name: str, attempts: int, workers: int, folder: Path) -> float:
    cache = Cache(folder)
    judge = Judge(load_design(name), BuiltinFlow(cache, NANGATE45), cache)

    def attempt(number: int) -> bool:
        # A wire of its own makes each source new to the cache.
        source = judge.design.baseline.replace("endmodule", f"wire spare_{number};\nendmodule")
        return judge.tier2(judge.tier1(source)).verdict.accepted

    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        pool = DaskPool(attempt, workers, address=cluster.scheduler_address, versions=dict)
        with closing(pool):

            def run(numbers: range) -> None:
                assert all(future.result() for future in [pool.submit(n) for n in numbers])

            run(range(attempts, attempts + workers))
            started_s = time.monotonic()
            run(range(attempts))
            return 60 * attempts / (time.monotonic() - started_s)


def main() -> None:
    name, attempts = [*sys.argv[1:], *["fir", "24"][len(sys.argv) - 1 :]]
    rates = []
    for workers in (1, 2):
        with scratch() as folder:
            rates.append(attempts_a_minute(name, int(attempts), workers, folder))
    print(f"Attempts a minute: {rates[0]:.1f} on one worker, {rates[1]:.1f} on two.")
    print(f"Ratio: {rates[1] / rates[0]:.2f}")


if __name__ == "__main__":
    main()
