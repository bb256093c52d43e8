"""Starts or resumes a search: checks everything, runs it, and writes what it came to."""

import json
import math
import time
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from evoharness.agents.replay import ReplayExecutor
from evoharness.analysis.report.destination import REPORT, claim_page
from evoharness.display import Display, command, short
from evoharness.errors import UsageError
from evoharness.runs.header import task_entries
from evoharness.runs.history import History
from evoharness.runs.journal import JOURNAL, first_row
from evoharness.runs.limits import allowance
from evoharness.runs.rows import TrialRow
from evoharness.runs.suite import Suite
from evoharness.runs.trial import run_trial
from evoharness.search.engine import evolve
from evoharness.search.genome.space import Space, diff
from evoharness.search.planner import held_out_trials
from evoharness.search.preview import PACE_TRIALS, forecast
from evoharness.search.summary import Summary
from evoharness.settings.config import Config
from evoharness.settings.keywords import default_usd
from evoharness.suites.base import BaseSuite, Needs, prepare_suite
from evoharness.suites.outputs import claim
from evoharness.suites.setup import Setup

LAUNCH = "launch.json"
"""The settings of a run that is still measuring its tasks, and so has no journal to resume from."""
_DATABASE = "run.duckdb"
OUTPUTS = ("summary.json", REPORT, _DATABASE, "designs", "signoff", "optimize.jsonl")


def start_search(
    config: Config, folder: Path, display: Display, suite: Suite | None = None
) -> None:
    if (folder / JOURNAL).exists() and (folder / JOURNAL).stat().st_size:
        raise UsageError(f"{folder} already holds a run. Use `resume`, or another run_dir.")
    if taken := [name for name in OUTPUTS if (folder / name).exists()]:
        raise UsageError(f"{folder} already has a {taken[0]}. Choose another run_dir.")
    setup = Setup(with_money_limit(config), folder, display)
    setup.outputs.write({LAUNCH: setup.config.model_dump_json()})
    try:
        run_search(setup, suite)
    except UsageError:
        setup.outputs.remove(LAUNCH)
        raise


def with_money_limit(config: Config) -> Config:
    """An experiment may lift the dollar limit, but where a model is paid only the user may."""
    paid = config.agent["name"] == "claude" or config.proposer.enabled
    lifted = any(o.lstrip("+").startswith("limits.usd=") for o in config.overrides)
    if not paid or lifted or config.limits.usd is not None:
        return config
    limits = config.limits.model_copy(update={"usd": default_usd()})
    return config.model_copy(update={"limits": limits})


def run_search(setup: Setup, given: Suite | None) -> None:
    started_s = time.monotonic()
    config, limits, team = setup.config, setup.config.limits, setup.team
    ended_by_money = limits.usd and config.agent["name"] == "claude"
    if not (limits.trials or limits.minutes or limits.cpu_hours or ended_by_money):
        raise UsageError("Nothing would end this run. Set limits.trials, minutes or cpu_hours.")
    # A faulty declaration is refused now, before the suite spends minutes on its tasks.
    declared = team.space(config.genome)
    needs, build = prepare_suite(setup, given)
    _claim_results(setup, needs)
    team.preflight(declared)
    proposer = team.proposer(config.proposer)
    _announce(setup, needs)
    suite = build()
    space = team.space(config.genome, suite.inert_genes, suite.provides)
    _preview(setup, suite, space)
    with closing(setup.pool(partial(run_trial, suite), needs.versions)) as pool:
        summary = evolve(
            suite,
            space,
            config.search,
            limits,
            setup.folder,
            seed=config.seed,
            workers=config.workers,
            executor=ReplayExecutor(pool, team.account.replay) if team.account.replay else pool,
            # A run of release 0.2.0 has no such setting, and must still be seen to be the same.
            config=config.model_dump(exclude={"accept"} - config.model_fields_set),
            tools={**needs.versions(), **suite.tools},
            proposer=proposer,
            on_progress=_Progress(setup),
            started_s=started_s,
            say=setup.display.say,
            budget=team.budget(suite.jobs_per_trial),
        )
    _finish(setup, suite, summary)


def _claim_results(setup: Setup, needs: Needs) -> None:
    outputs, patterns = setup.outputs, ("summary.json", *needs.results.patterns)
    # Only release 0.2.0 leaves the settings of a run that has yet to begin without a record.
    if not (first_row(setup.folder / JOURNAL) or outputs.wrote(LAUNCH)):
        outputs.adopt(LAUNCH, keep_copy=True)
    claim(outputs, replace(needs.results, patterns=patterns), unless_changed=[_DATABASE])
    claim_page(setup.folder / REPORT)


class _Progress:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._best_mhz, self._best = setup, 0.0, ""
        self._journal_bytes, self._awaits_pace = -math.inf, _may_end_sooner(setup)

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
        self._setup.show_progress(status, history, trials, elapsed_s)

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
    return bool(limits.minutes or limits.cpu_hours or (limits.usd and setup.team.agent))


def _preview(setup: Setup, suite: BaseSuite, space: Space) -> None:
    config, say = setup.config, setup.display.say
    outlook = f"What the limits buy is forecast after {PACE_TRIALS} trials."
    if config.limits.trials and not _may_end_sooner(setup):
        outlook = forecast(task_entries(suite.tasks), config.search, config.limits.trials)
    held_out = sum(task.split == "held_out" for task in suite.tasks)
    say(f"Tasks: {len(suite.tasks)}, with {held_out} held out. {outlook}")
    for name, reason in suite.left_out.items():
        say(f"Left out {name}: {reason}")
    if space.inert:
        say(f"Inert with this agent, so never changed: {', '.join(space.inert)}")
    if setup.team.agent:
        say(setup.team.agent.estimate(config.limits.trials, suite.jobs_per_trial))


def _finish(setup: Setup, suite: BaseSuite, summary: Summary) -> None:
    # DuckDB and Plotly are slow to import, and a mistake in the settings should not wait for them.
    from evoharness.analysis.report.page import write_report
    from evoharness.analysis.scores import split_scores

    folder, say = setup.folder, setup.display.say
    fields = summary.as_json() | split_scores(folder)
    fields["cost_usd"] = setup.team.spent_usd(fields["cost_usd"])
    say(
        "\nEnded by limits.{ended_by}: {trials:,} trials of {genomes:,} harnesses, "
        "{elites} elites, {promotions} promotions, {spent_cpu_s:,.0f} CPU-s, "
        "${cost_usd:.2f}".format(**fields)
    )
    if fields["unscored_trials"]:
        say(f"{fields['unscored_trials']} trials hit an error and were not scored.")
    if suite.left_out:
        fields["left_out"] = suite.left_out
    fields |= suite.finish(setup)
    _say_answer(setup, summary, fields)
    titles = {"results": "Tasks", "validation": "Validation tasks", "held_out": "Held-out tasks"}
    for key, title in titles.items():
        if results := fields[key]:
            names = ("seed", "champion", "routed", "union")
            solved = ", ".join(f"{name} {results[name]['tasks_solved']}" for name in names)
            say(f"{title} solved at least once, of {results['tasks']}: {solved}")
    setup.outputs.write({"summary.json": json.dumps(fields, indent=2) + "\n"})
    say(f"Report: {short(write_report([folder]))}")
    say(f"Ask it: {command('query', short(folder), 'SELECT * FROM decisions')}")


def _say_answer(setup: Setup, summary: Summary, fields: dict[str, Any]) -> None:
    from evoharness.analysis.report.answer import describe_guess

    say, answer, seed_id = (
        setup.display.say,
        fields["answer"],
        summary.history.run["seed_genome_id"],
    )

    def say_members(names: Collection[str]) -> None:
        for name in names:
            if len(names) > 1:
                say(f"  {name}{', the seed harness' * (name == seed_id)}")
            for gene, (old, new) in diff(summary.genome(seed_id), summary.genome(name)).items():
                say(f"    {gene}: {json.dumps(old):.100} -> {json.dumps(new):.160}")

    who = "the seed harness" if answer["policy"] == seed_id else f"harness {answer['policy']}"
    say(f"Answer: {'a router' if len(answer['members']) > 1 else who}\n  {answer['reason']}")
    say_members(answer["members"])
    if guess := fields["best_guess"]:
        prediction, test = describe_guess(guess)
        say(f"Best guess, NOT confirmed: {prediction}")
        say_members(guess["members"])
        limits, held_out = _limits_to_confirm(setup, summary.history, fields)
        if held_out:
            test += f" (It then spends up to {held_out} more on the held-out tasks.)"
        say(f"  {test}\n  {command('resume', short(setup.folder), *limits)}")


def _limits_to_confirm(
    setup: Setup, history: History, fields: dict[str, Any]
) -> tuple[list[str], int]:
    """The settings for `resume`, and how many of their trials are not the test's own."""
    cost, limits = fields["best_guess"]["to_confirm"], setup.config.limits
    total = trials = len(history.orders) + cost["trials"]
    held_out = len(history.task_ids("held_out"))
    while total - held_out_trials(held_out, total, setup.config.search) < trials:
        total += 1
    words = [f"limits.trials={total}"]
    words += (f"limits.{name}=null" for name in ("minutes", "cpu_hours") if getattr(limits, name))
    if limits.usd and cost["cost_usd"]:
        # The limit on trials is to end the test, so this one is generous.
        more_usd = 1.5 * cost["cost_usd"] * (total - len(history.trials)) / cost["trials"]
        words.append(f"limits.usd={math.ceil(fields['cost_usd'] + more_usd)}")
    return words, total - trials
