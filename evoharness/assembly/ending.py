"""Ends a search or an evaluation: writes its summary and its report, and says what it came to."""

import json
import math
from collections.abc import Collection
from typing import Any

from evoharness.analysis.evaluation import describe_evaluation, evaluation_rows
from evoharness.analysis.report.answer import describe_guess
from evoharness.analysis.report.page import write_report
from evoharness.analysis.report.words import counted
from evoharness.analysis.scores import split_scores
from evoharness.display import command, short
from evoharness.runs.history import History
from evoharness.runs.limits import Limits
from evoharness.search.genome.space import diff
from evoharness.search.planner import held_out_trials
from evoharness.search.summary import Summary
from evoharness.suites.base import BaseSuite
from evoharness.suites.setup import Setup


def finish(setup: Setup, suite: BaseSuite, summary: Summary) -> None:
    folder, say = setup.folder, setup.display.say
    fields = summary.as_json() | split_scores(folder)
    fields["cost_usd"] = setup.team.spent_usd(fields["cost_usd"])
    reason = fields["ended_by"]
    ending = f"by limits.{reason}" if reason in Limits.model_fields else f"since {reason}"
    nouns = {"trials": "trial"}
    if not setup.config.evaluate:
        nouns |= {"genomes": "harness", "elites": "elite", "promotions": "promotion"}
    counts = ", ".join(counted(fields[key], noun) for key, noun in nouns.items())
    costs = f"{fields['spent_cpu_s']:,.0f} CPU-s, ${fields['cost_usd']:.2f}"
    say(f"\nEnded {ending}: {counts}, {costs}")
    if fields["unscored_trials"]:
        why = command("query", short(folder), "failures")
        say(f"{fields['unscored_trials']} trials hit an error and were not scored. See: {why}")
    if suite.left_out:
        fields["left_out"] = suite.left_out
    fields |= suite.finish(setup)
    if setup.config.evaluate:
        fields["evaluation"] = evaluation_rows(folder)
        say(describe_evaluation(fields["evaluation"]))
    else:
        _say_answer(setup, summary, fields)
        _say_tasks_solved(setup, fields)
    setup.outputs.write({"summary.json": json.dumps(fields, indent=2) + "\n"})
    say(f"Report: {short(write_report([folder]))}")
    question = "scores" if setup.config.evaluate else "SELECT * FROM decisions"
    say(f"Ask it: {command('query', short(folder), question)}")


def _say_tasks_solved(setup: Setup, fields: dict[str, Any]) -> None:
    titles = {"results": "Tasks", "validation": "Validation tasks", "held_out": "Held-out tasks"}
    for key, title in titles.items():
        if results := fields[key]:
            names = ("seed", "champion", "routed", "union")
            solved = ", ".join(f"{name} {results[name]['tasks_solved']}" for name in names)
            setup.display.say(f"{title} solved at least once, of {results['tasks']}: {solved}")


def _say_answer(setup: Setup, summary: Summary, fields: dict[str, Any]) -> None:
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
