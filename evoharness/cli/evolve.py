"""Starts or resumes a run: checks everything, wires the parts to the engine, shows progress."""

from __future__ import annotations

import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from evoharness.agents.replay import ReplayExecutor
from evoharness.cli.bar import RunBar
from evoharness.cli.config import Config
from evoharness.cli.models import Models, with_money_limit
from evoharness.cli.pools import check_executor, make_pool
from evoharness.cli.results import OUTPUTS, finish
from evoharness.cli.stopping import resumable, short
from evoharness.cli.suites import TIMING, ready_suite
from evoharness.cli.wording import describe_limits
from evoharness.declared import parse
from evoharness.errors import UsageError
from evoharness.runs.journal import JOURNAL
from evoharness.runs.limits import Limits
from evoharness.runs.suite import Suite
from evoharness.runs.trial import Executor, run_trial
from evoharness.search.engine import Progress, evolve
from evoharness.search.genome.space import Space, declare
from evoharness.search.preview import forecast
from evoharness.search.settings import SearchSettings
from evoharness.suites.timing.plateau import TYPICAL_ATTEMPTS

LAUNCH = "launch.json"
"""The settings of a run that is still measuring its tasks, and so has no journal to resume from."""


def start(config: Config, folder: Path) -> None:
    if (folder / JOURNAL).exists() and (folder / JOURNAL).stat().st_size:
        raise UsageError(f"{folder} already holds a run. Use `resume`, or another run_dir.")
    if taken := [name for name in OUTPUTS if (folder / name).exists()]:
        raise UsageError(f"{folder} already has a {taken[0]}. Choose another run_dir.")
    config = with_money_limit(config)
    (folder / LAUNCH).write_text(config.model_dump_json(), encoding="utf-8")
    try:
        run(config, folder)
    except UsageError:
        (folder / LAUNCH).unlink(missing_ok=True)
        raise


def run(config: Config, folder: Path) -> None:
    started_s = time.monotonic()
    limits = parse(Limits, config.limits, "limits")
    settings = parse(SearchSettings, config.search, "search")
    ended_by_money = limits.usd and config.agent["name"] == "claude"
    if not (limits.trials or limits.minutes or limits.cpu_hours or ended_by_money):
        raise UsageError("Nothing would end this run. Set limits.trials, minutes or cpu_hours.")
    models = Models.of(config, folder)
    declaration = models.declaration(config.genome)
    declare(declaration, provides=models.provides)
    check_executor(config)
    with resumable(folder):
        ready = ready_suite(config, models)
        if models.agent:
            models.agent.preflight()
        proposer = models.proposer()
        _announce(config, limits, folder)
        suite = ready.build()
        inert = getattr(suite, "inert_genes", ())
        space = declare(declaration, inert=inert, provides=models.provides)
        _preview(config, models, suite, space, settings, limits)
        pool = make_pool(config, partial(run_trial, suite), models.account, ready.versions)
        executor: Executor = pool
        if models.account.replay:
            executor = ReplayExecutor(pool, models.account.replay)
        with closing(pool), RunBar(limits, models.account) as bar:
            summary = evolve(
                suite,
                space,
                settings,
                limits,
                folder,
                seed=config.seed,
                workers=config.workers,
                executor=executor,
                config=config.model_dump(),
                tools=ready.versions() | getattr(suite, "tools", {}),
                proposer=proposer,
                on_progress=partial(_on_progress, folder, bar),
                overhead_s=time.monotonic() - started_s,
            )
        finish(config, folder, suite, summary, models.account)


def _on_progress(folder: Path, bar: RunBar, progress: Progress) -> None:
    if progress.trial is None:
        from evoharness.analysis.views import write_database

        write_database(folder)
        (folder / LAUNCH).unlink(missing_ok=True)
    bar.show(progress)


def _announce(config: Config, limits: Limits, folder: Path) -> None:
    parts = {"search": config.search["name"], "agent": config.agent["name"]}
    if config.suite["_target_"] == TIMING:
        parts["flow"] = config.flow["name"]
    elif config.agent["name"] == "rewriter":
        del parts["agent"]
    parts |= {"workers": config.workers, "seed": config.seed}
    print(f"Running {config.experiment}: {', '.join(f'{k}={v}' for k, v in parts.items())}")
    print(f"Limits: {describe_limits(limits)}\nFolder: {short(folder)}", flush=True)


def _preview(
    config: Config,
    models: Models,
    suite: Suite,
    space: Space,
    settings: SearchSettings,
    limits: Limits,
) -> None:
    held_out = sum(task.split == "held_out" for task in suite.tasks)
    print(
        f"Tasks: {len(suite.tasks)}, with {held_out} held out.",
        forecast(suite.tasks, settings, limits),
    )
    for name, reason in getattr(suite, "left_out", {}).items():
        print(f"Left out {name}: {reason}")
    if space.inert:
        print(f"Inert with this agent, so never changed: {', '.join(space.inert)}")
    if models.agent:
        jobs = TYPICAL_ATTEMPTS if config.suite["_target_"] == TIMING else 1
        print(models.agent.estimate(limits.trials, jobs))
    sys.stdout.flush()
