"""Evolves the policy that `optimize` ships with, on the recording of `blocks`.

python -m benchmarks.blocks.policy OUT [--trials 4000] [--seed 0]

OUT gets the run, and `policy.json`, which is the file of that name in `conf/`.
"""

import argparse
from pathlib import Path

from benchmarks.blocks.replay import Replay, space
from evoharness.runs.limits import Limits
from evoharness.search.engine import evolve
from evoharness.search.settings import SearchSettings

SETTINGS = SearchSettings(trials_per_task=10)
"""Recorded trials are free, and a late, long test promotes a better policy than an early one."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    limits = Limits(trials=given.trials)
    summary = evolve(Replay(), space(), SETTINGS, limits, given.out, seed=given.seed, workers=2)
    answer = summary.harnesses()
    evolved = {
        name: {gene: genome[gene] for gene in space().mutable} | {"tries": round(genome["tries"])}
        for name, genome in answer.genomes.items()
    }
    policy = answer.model_copy(update={"genomes": evolved})
    (given.out / "policy.json").write_text(policy.model_dump_json() + "\n")
    print(summary.answer["reason"], *evolved.values(), sep="\n")


if __name__ == "__main__":
    main()
