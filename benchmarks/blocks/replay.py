"""`blocks` as a suite that looks its attempts up in the recording, and so needs no tools.

The rewriter gives one design for one start, family and set of genes. So a trial here is the real
trial, for every mix of families and each combination of the `SETTINGS`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from statistics import fmean

import polars as pl
import yaml

from evoharness import Result, Task
from evoharness.agents.designers.rewriter import Rewriter
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.runs.rows import Attempt
from evoharness.runs.suite import Genome
from evoharness.search.genome.space import Space, declare
from evoharness.suites.timing.attempt import Made
from evoharness.suites.timing.trial import family_weights, play

STARTS, ATTEMPTS = (Path(__file__).with_name(name) for name in ("starts.csv", "attempts.csv"))
SETTINGS = {"tries": (0, 10, 20), "critical_path": (0, 1), "tier1_check": (0, 1)}


def conf(name: str) -> dict:
    return yaml.safe_load((files("evoharness.conf") / f"{name}.yaml").read_text())


_BLOCKS = conf("experiment/blocks")
EXPERIMENT, SEARCH = _BLOCKS["suite"], _BLOCKS["search"]
SPLITS = {"search": EXPERIMENT["designs"], "held_out": EXPERIMENT["held_out"]}


@cache
def space() -> Space:
    """The timing genome, less what the recording does not vary."""
    declared = conf("genome/timing")
    declared["objectives"]["margin"] |= _BLOCKS["genome"]["objectives"]["margin"]
    genes, tries = declared["genes"], SETTINGS["tries"]
    genes["tries"] = {"kind": "number", "low": 0, "high": tries[-1], "steps": 2, "seed": 0}
    fixed = set(genes) - {"tries", "reports", "tools", "fix_families"}
    return declare(declared, inert=fixed | Rewriter.inert_genes, provides=("rewriter", "designs"))


def genes_of(tries: int, critical_path: int, tier1_check: int) -> Genome:
    reports = ["summary_slack", *["critical_path"] * critical_path]
    return {"tries": tries, "reports": reports, "tools": ["tier1_check"] * tier1_check}


HAND_WRITTEN = genes_of(tries=20, critical_path=1, tier1_check=1) | {
    "fix_families": {
        "pipeline_register": 0.3,
        "loop_restructure": 0.3,
        "retiming": 0.15,
        "logic_restructure": 0.15,
        "fanout_reduction": 0.05,
        "micro_optimization": 0.05,
    }
}
"""That of `optimize` in release 0.2.0, with `tries` so that it has all of today's moves."""


def settings_of(genome: Genome) -> tuple[int, ...]:
    has = ("critical_path" in genome["reports"], "tier1_check" in genome["tools"])
    return (round(genome["tries"]), *map(int, has))


class Replay:
    """Its `tasks` are those of the search, so that none of a limit goes to the held-out ones."""

    def __init__(self) -> None:
        starts, attempts = (pl.read_csv(p, infer_schema_length=None) for p in (STARTS, ATTEMPTS))
        self._starts = dict(zip(starts["task"], starts["fmax_mhz", "area_um2"].rows(), strict=True))
        self._attempts = attempts.rows_by_key(
            ["task", *SETTINGS, "family"], named=True, unique=True
        )
        features = starts.drop("fmax_mhz", "area_um2").rows_by_key("task", named=True, unique=True)
        self.splits = {
            split: [Task(name, own) for name, own in features.items() if _bundled(name) in designs]
            for split, designs in SPLITS.items()
        }
        self.tasks = self.splits["search"]

    def gain(self, tasks: Sequence[Task], policy: Callable[[Task], Genome]) -> float:
        """In the expected margin, over the seed harness."""
        seed = space().seed_genome
        return fmean(self.margin(policy(task), task) - self.margin(seed, task) for task in tasks)

    def margin(self, genome: Genome, task: Task) -> float:
        """What a trial scores on average, from the chance of each family that has a move."""
        mhz, _ = self._starts[task.id]
        rows = {family: self.attempt(genome, task, family) for family in FAMILIES}
        live = [f for f, row in rows.items() if row["outcome"] != "exhausted"] or FAMILIES
        speeds = [rows[f]["fmax_mhz"] if rows[f]["improved"] else mhz for f in live]
        margins = [1 - EXPERIMENT["target_gain"] * mhz / speed for speed in speeds]
        return fmean(margins, family_weights(genome["fix_families"], live))

    def attempt(self, genome: Genome, task: Task, family: str) -> dict:
        return self._attempts[task.id, *settings_of(genome), family]

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        def attempt(family: str, _earlier: Sequence[Made], _seed: int) -> Made:
            recorded = self.attempt(genome, task, family)
            return Made(Attempt(**recorded, family=family, reason="", cost_usd=0.0), [], None, 0.0)

        mhz, um2 = self._starts[task.id]
        target_mhz = EXPERIMENT["target_gain"] * mhz
        result = play(attempt, genome, mhz, um2, target_mhz, seed, EXPERIMENT["attempts"])
        cpu_s = sum(one["cpu_s"] for one in result.attempts)
        metrics = {**result.metrics, "cpu_s": cpu_s}
        return replace(result, metrics=metrics, attempts=(), spent_cpu_s=cpu_s)


def _bundled(task: str) -> str:
    return f"bundled:{task.split('/')[0]}"
