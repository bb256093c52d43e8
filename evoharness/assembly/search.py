"""Starts or resumes a search: checks everything, runs it, and writes what it came to."""

import math
import re
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from evoharness.agents.backends.settings import MODEL_AGENTS
from evoharness.agents.replay import ReplayExecutor
from evoharness.analysis.report.destination import REPORT, claim_page
from evoharness.display import Display, short
from evoharness.errors import UsageError
from evoharness.runs.header import task_entries
from evoharness.runs.history import History
from evoharness.runs.journal import JOURNAL, first_row
from evoharness.runs.limits import allowance
from evoharness.runs.rows import TrialRow
from evoharness.runs.trial import run_trial
from evoharness.search.engine import evolve
from evoharness.search.genome.space import Space
from evoharness.search.preview import PACE_TRIALS, forecast
from evoharness.search.strategies.evaluation import Evaluation, completed_members
from evoharness.settings.config import Config
from evoharness.settings.keywords import default_usd
from evoharness.suites.base import BaseSuite, GivenSuite, Needs, prepare_suite
from evoharness.suites.outputs import claim
from evoharness.suites.setup import Setup

LAUNCH = "launch.json"
"""The settings of a run that is still measuring its tasks, and so has no journal to resume from."""
_DATABASE = "run.duckdb"
_UNPRICED_TRIALS = 30
OUTPUTS = ("summary.json", REPORT, _DATABASE, "designs", "signoff", "optimize.jsonl")


def start_search(
    config: Config, folder: Path, display: Display, suite: GivenSuite | None = None
) -> None:
    if (folder / JOURNAL).exists() and (folder / JOURNAL).stat().st_size:
        raise UsageError(f"{folder} already holds a run. Use `resume`, or another run_dir.")
    if taken := [name for name in OUTPUTS if (folder / name).exists()]:
        raise UsageError(f"{folder} already has a {taken[0]}. Choose another run_dir.")
    setup = Setup(with_money_limit(config), folder, display)
    setup = replace(setup, config=_with_an_end(setup))
    setup.outputs.write({LAUNCH: setup.config.model_dump_json()})
    try:
        run_search(setup, suite)
    except UsageError:
        setup.outputs.remove(LAUNCH)
        raise


def with_money_limit(config: Config) -> Config:
    """An experiment may lift the dollar limit, but where a model is paid only the user may."""
    paid = config.agent["name"] in MODEL_AGENTS or config.proposer.enabled
    lifted = any(o.lstrip("+").startswith("limits.usd=") for o in config.overrides)
    if not paid or lifted or config.limits.usd is not None:
        return config
    limits = config.limits.model_copy(update={"usd": default_usd()})
    return config.model_copy(update={"limits": limits})


def _with_an_end(setup: Setup) -> Config:
    """Money does not end the run of a command, or of a model that costs nothing."""
    config = setup.config
    lifted = any(re.fullmatch(r"\+*limits\.(usd|trials)=null", word) for word in config.overrides)
    if _has_an_end(setup) or not setup.team.agent or lifted:
        return config
    limits = config.limits.model_copy(update={"trials": _UNPRICED_TRIALS})
    return config.model_copy(update={"limits": limits})


def _has_an_end(setup: Setup) -> bool:
    limits = setup.config.limits
    counted = limits.trials or limits.minutes or limits.cpu_hours or setup.config.evaluate
    return bool(counted or (limits.usd and setup.team.spends_money))


def run_search(setup: Setup, given: GivenSuite | None) -> None:
    started_s = time.monotonic()
    config, limits, team = setup.config, setup.config.limits, setup.team
    if not _has_an_end(setup):
        raise UsageError("Nothing would end this run. Set limits.trials, minutes or cpu_hours.")
    # A faulty declaration is refused now, before the suite spends minutes on its tasks.
    declared = team.space(config.genome)
    for name, policy in config.evaluate.policies.items() if config.evaluate else ():
        completed_members(name, policy, declared)
    needs, build = prepare_suite(setup, given)
    _claim_results(setup, needs)
    team.preflight(declared)
    proposer = team.proposer(config.proposer)
    _announce(setup, needs)
    suite = build()
    space = team.space(config.genome, suite.inert_genes, suite.provides)
    evaluation, at_a_time = None, setup.at_a_time(uses_agent=needs.uses_agent)
    if given_ones := config.evaluate:
        tasks = task_entries(suite.tasks)
        evaluation = Evaluation.of(given_ones.policies, given_ones.trials, space, tasks)
    _preview(setup, suite, space, evaluation)
    with closing(setup.pool(partial(run_trial, suite), needs.versions, at_a_time)) as pool:
        summary = evolve(
            suite,
            space,
            config.search,
            limits,
            setup.folder,
            seed=config.seed,
            workers=min(config.workers, at_a_time),
            calls=at_a_time,
            executor=ReplayExecutor(pool, team.account.replay) if team.account.replay else pool,
            # A run of release 0.2.0 has no such setting, and must still be seen to be the same.
            config=config.model_dump(exclude={"accept"} - config.model_fields_set),
            tools={**needs.versions(), **suite.tools},
            proposer=proposer and replace(proposer, job=suite.description),
            on_progress=_Progress(setup, evaluation),
            started_s=started_s,
            say=setup.display.say,
            budget=team.budget(suite.jobs_per_trial),
            evaluation=evaluation,
            improving=None if evaluation else suite.improving,
        )
    # DuckDB and Plotly are slow to import, and a mistake in the settings should not wait for them.
    from evoharness.assembly.ending import finish

    finish(setup, suite, summary)


def _claim_results(setup: Setup, needs: Needs) -> None:
    outputs, patterns = setup.outputs, ("summary.json", *needs.results.patterns)
    # Only release 0.2.0 leaves the settings of a run that has yet to begin without a record.
    if not (first_row(setup.folder / JOURNAL) or outputs.wrote(LAUNCH)):
        outputs.adopt(LAUNCH, keep_copy=True)
    claim(outputs, replace(needs.results, patterns=patterns), unless_changed=[_DATABASE])
    claim_page(setup.folder / REPORT)


class _Progress:
    def __init__(self, setup: Setup, evaluation: Evaluation | None) -> None:
        self._planned = evaluation.trials if evaluation else math.inf
        self._setup, self._best_mhz, self._best = setup, 0.0, ""
        self._journal_bytes, self._awaits_pace = -math.inf, _may_end_sooner(setup)
        self._awaits_pace &= not evaluation

    def __call__(self, history: History, trial: TrialRow | None, elapsed_s: float) -> None:
        self._keep_database()
        if trial is None:
            self._setup.outputs.remove(LAUNCH)
        for attempt in trial["attempts"] if trial else ():
            mhz = attempt.get("fmax_mhz")
            if attempt.get("improved") and isinstance(mhz, int | float) and mhz > self._best_mhz:
                mark = ", not proved" if attempt.get("proof") == "simulated" else ""
                self._best_mhz = mhz
                self._best = f"best {mhz:,.0f} MHz ({attempt.get('flow')}{mark}), "
        trials, elites = len(history.trials), len(history.elite_ids)
        if trial and trials >= PACE_TRIALS and self._awaits_pace:
            self._awaits_pace, config = False, self._setup.config
            left = allowance(history, config.limits, history.unbroken, elapsed_s).left
            outlook = forecast(history.run["tasks"], config.search, len(history.orders) + left)
            self._setup.display.say(f"At the pace so far, {outlook}")
        status = f"{self._best}{trials} trials, {elites} elites, {history.promotions} promoted"
        self._setup.show_progress(status, history, trials, elapsed_s, trials / self._planned)

    def _keep_database(self) -> None:
        """Write it at the start, and after any row that may be too long for its views."""
        from evoharness.analysis.views import ROW_BYTES, write_database

        outputs, before = self._setup.outputs, self._journal_bytes
        self._journal_bytes = (outputs.folder / JOURNAL).stat().st_size
        # Its views follow the journal, so one to which the user has added can stay as it is.
        if self._journal_bytes - before > ROW_BYTES and outputs.may_write(_DATABASE):
            write_database(outputs.folder)
            outputs.adopt(_DATABASE)


def _announce(setup: Setup, needs: Needs) -> None:
    config = setup.config
    parts = [f"search={config.search.name}"]
    if needs.uses_flow or setup.team.agent:
        parts.append(f"agent={config.agent['name']}")
    if needs.uses_flow:
        parts += [f"flow={config.flow['name']}", f"accept={config.accept}"]
    setup.display.say(
        f"Running {config.experiment}: {', '.join(parts)}, workers={config.workers}, "
        f"seed={config.seed}\nLimits: {config.limits.describe()}\nFolder: {short(setup.folder)}"
    )


def _may_end_sooner(setup: Setup) -> bool:
    """Than at its limit on trials."""
    limits = setup.config.limits
    return bool(limits.minutes or limits.cpu_hours or (limits.usd and setup.team.spends_money))


def _preview(setup: Setup, suite: BaseSuite, space: Space, evaluation: Evaluation | None) -> None:
    config, say, trials = setup.config, setup.display.say, setup.config.limits.trials
    outlook = f"What the limits buy is forecast after {PACE_TRIALS} trials."
    if evaluation:
        trials = evaluation.trials
        outlook = f"The evaluation takes {trials:,} trials."
    elif config.limits.trials and not _may_end_sooner(setup):
        outlook = forecast(task_entries(suite.tasks), config.search, config.limits.trials)
    held_out = sum(task.split == "held_out" for task in suite.tasks)
    say(f"Tasks: {len(suite.tasks)}, with {held_out} held out. {outlook}")
    for name, reason in suite.left_out.items():
        say(f"Left out {name}: {reason}")
    if space.inert:
        say(f"Inert with this agent, so never changed: {', '.join(space.inert)}")
    if setup.team.agent:
        say(setup.team.agent.estimate(trials, suite.jobs_per_trial))
