"""Time and memory of every shipped query and of the report, at 10,000 and 100,000 trials.

    python -m benchmarks.scale [TRIALS ...]

The data are simulated. The real engine runs a made-up timing suite for 2,000 trials, and that
journal is repeated, with new ids for trials and genomes, until it is long enough. Each figure is
for a new process, imports included, as a user of the command line would see it.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.search.landscapes import Landscape, timing_space
from evoharness import Result, Task
from evoharness.analysis.views import shipped_queries
from evoharness.runs.journal import JOURNAL
from evoharness.runs.limits import Limits
from evoharness.runs.suite import Genome, text_id
from evoharness.search.engine import evolve
from evoharness.search.settings import SearchSettings

SAMPLE_TRIALS = 2000
ATTEMPTS = 4
TARGET_MHZ = 1500


class SimulatedTiming:
    """Attempts with the fields of the timing suite's, and made-up figures: no tool is run."""

    def __init__(self, designs: int = 8, held_out: int = 2, seed: int = 0) -> None:
        self._landscape = Landscape("specialists", seed, size=designs + held_out)
        self.tasks = [
            replace(task, split="search" if index < designs else "held_out")
            for index, task in enumerate(self._landscape.tasks)
        ]

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        rng = Random(f"{seed} {sorted(genome.items())}")
        skill, best_mhz, attempts = self._landscape.chance(genome, task), 900.0, []
        for index in range(ATTEMPTS):
            [family] = rng.choices([*genome["fix_families"]], [*genome["fix_families"].values()])
            attempt: dict[str, Any] = {
                "index": index,
                "design": task.id,
                "family": family,
                "moves": "carry_save, stages=2, retime",
                "goal": "Cut the multiplier's carry chain with a register stage.",
                "diagnosis": "The critical path runs through the accumulator's adder.",
                "cpu_s": rng.uniform(2, 6),
                "cost_usd": 0.0,
                "source": text_id(str(rng.random())),
                "activation": text_id(family),
            }
            if rng.random() < 0.25 * (1 - skill):
                reason = f"Output `acc` differs from the baseline's at cycle {rng.randint(2, 99)}."
                attempt |= {"outcome": "refused", "stage": "simulation", "reason": reason}
                attempts.append(attempt | {"improved": False})
                continue
            mhz = rng.gauss(1000 + 600 * skill, 100)
            attempt |= {
                "outcome": "valid",
                "stage": "netlist",
                "reason": f"{best_mhz:,.0f} to {mhz:,.0f} MHz, simulated",
                "improved": mhz > best_mhz,
                "flow": "simulated",
                "fmax_mhz": mhz,
                "slack_ns": 1000 / TARGET_MHZ - 1000 / mhz,
                "area_um2": rng.gauss(5 * mhz + 3000, 500),
                "cells": int(6 * mhz),
                "latency": 2,
                "proof": "simulated" if mhz > best_mhz else None,
            }
            attempts.append(attempt)
            best_mhz = max(best_mhz, mhz)
        metrics = {
            "margin": 1 - TARGET_MHZ / best_mhz,
            "pass_rate": sum(attempt["outcome"] == "valid" for attempt in attempts) / ATTEMPTS,
            "cpu_s": sum(attempt["cpu_s"] for attempt in attempts),
        }
        met = best_mhz >= TARGET_MHZ
        return Result("passed" if met else "failed", metrics, "no gain of late", attempts)


def repeat(sample: Path, folder: Path, times: int) -> None:
    """Write the journal in `sample` that many times over, as one run."""
    header, *lines = (sample / JOURNAL).read_text("utf-8").splitlines()
    first = json.loads(header)
    ids = re.compile(
        rf'"(?!{first["seed_genome_id"]}|{first["run_id"]})[0-9a-f]{{4}}([0-9a-f]{{8}})"'
    )
    trials = sum(line.startswith('{"kind":"trial"') for line in lines)
    folder.mkdir()
    with (folder / JOURNAL).open("w", encoding="utf-8") as journal:
        print(header, file=journal)
        for turn in range(times):
            for line in lines:
                row = json.loads(ids.sub(rf'"{turn:04x}\1"', line))
                if turn and row.get("id") == first["seed_genome_id"]:
                    continue
                for key in ("id", "trial", "seen"):
                    if isinstance(row.get(key), int):
                        row[key] += turn * trials
                print(json.dumps(row, separators=(",", ":")), file=journal)


def measure(arguments: Sequence[str | Path]) -> str:
    """Wall seconds, CPU seconds and peak memory of one command."""
    started = time.monotonic()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    cpu_s = usage.ru_utime + usage.ru_stime
    return f"{time.monotonic() - started:.2f} s, {cpu_s:.2f} CPU-s, {usage.ru_maxrss / 1024:.0f} MB"


def main(sizes: Sequence[int]) -> None:
    def show(name: str, cells: Sequence[str]) -> None:
        print("|", " | ".join([name, *cells]), "|", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        sample = Path(scratch, "sample")
        evolve(
            SimulatedTiming(),
            timing_space(),
            SearchSettings(),
            Limits(trials=SAMPLE_TRIALS),
            sample,
        )
        runs = [Path(scratch, str(size)) for size in sizes]
        for size, run in zip(sizes, runs, strict=True):
            repeat(sample, run, max(1, size // SAMPLE_TRIALS))
        show("Simulated data", [f"{size:,} trials" for size in sizes])
        show("---", ["---"] * len(sizes))
        for name in shipped_queries():
            show(name, [measure(["-m", "evoharness", "query", run, name, "--csv"]) for run in runs])
        show("report", [measure(["-m", "evoharness", "report", run]) for run in runs])
        opening = "import sys, evoharness; evoharness.open_run(sys.argv[1]).trials"
        show("open_run(...).trials", [measure(["-c", opening, run]) for run in runs])
        for file in (JOURNAL, "report.html"):
            show(file, [f"{(run / file).stat().st_size / 1e6:.1f} MB" for run in runs])


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
