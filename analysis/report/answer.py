"""The top of the report: what improved, by how much and how sure that is, in plain words."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.report.words import amount, change, counted, percent, unit_of_change
from evoharness.search.space import SOLVED

_NAMES = {"champion": "the champion", "routed": "the routed policy"}


@dataclass(frozen=True)
class Answer:
    headline: str
    how_much: tuple[str, ...] = ()
    how_sure: tuple[str, ...] = ()


def answer(source: Source) -> Answer:
    run = source.run
    if not run["trials"]:
        return Answer("No trial has finished yet.")
    if not source.rows("FROM trials WHERE scored LIMIT 1"):
        [latest] = source.rows("FROM trials ORDER BY id DESC LIMIT 1")
        cause = f"The latest ended as {latest['outcome']}: {latest['detail']}"
        return Answer("No trial could be scored.", how_sure=(cause,))
    if not source.promotions and not source.routes:
        return _nothing_promoted(source)

    policy = "champion" if source.promotions else "routed"
    objective = _leading_objective(source, policy)
    score = source.scores.get(("search", policy, objective))
    held_out = source.scores.get(("held_out", policy, objective))
    if not run["confirms"]:
        opening = f"The {run['search']} search kept a new harness, unconfirmed"
    elif source.promotions:
        opening = "A better harness was confirmed"
    else:
        opening = "No single harness beat the seed, but routing did"
    headline = opening + _claim(source, score)
    if held_out and direction(source, held_out) != "better":
        headline += " The held-out tasks do not show a clear gain."
    gains = [
        _gain(found)
        for split in ("search", "held_out")
        for shown in ("champion", "routed")
        if (source.promotions if shown == "champion" else source.routes)
        and (found := source.scores.get((split, shown, objective)))
        and found["gain"] is not None
    ]
    return Answer(headline, tuple(gains), _confidence(source, score))


def direction(source: Source, score: Row) -> Literal["better", "worse", "unclear"]:
    """Against the seed, as far as the interval of the gain tells."""
    if not score["fresh"] or score["gain_low"] is None:
        return "unclear"
    # An objective without noise has an interval as narrow as the rounding of its sums.
    if score["gain_low"] <= 1e-12 and score["gain_high"] >= -1e-12:
        return "unclear"
    return "better" if (score["gain"] > 0) == source.objectives[score["objective"]] else "worse"


def _leading_objective(source: Source, policy: str) -> str:
    """Of those that clearly improved, `solved`, which needs no explaining, or the first in rank."""
    for name in (SOLVED, *source.objectives):
        score = source.scores.get(("search", policy, name))
        if score and direction(source, score) == "better":
            return name
    promoted = [d["objective"] for d in source.decisions if d["verdict"] == "promoted"]
    return next(name for name in (*promoted[-1:], *source.objectives) if name in source.objectives)


def _claim(source: Source, score: Row | None) -> str:
    if not score or score["gain"] is None:
        return "."
    objective = score["objective"]
    seed = source.scores["search", "seed", objective]
    if seed["tasks"] != score["tasks"]:
        gain = change(score["gain"], objective) + unit_of_change(objective)
        return f": {objective} changes by {gain}."
    before, after = amount(seed["mean"], objective), amount(score["mean"], objective)
    if objective == SOLVED:
        return f": it solves its task in {after} of trials, against the seed's {before}."
    return f": its {objective} is {after}, against the seed's {before}."


def _gain(score: Row) -> str:
    objective = score["objective"]
    gain, low, high = (change(score[key], objective) for key in ("gain", "gain_low", "gain_high"))
    interval = "" if score["gain_low"] is None else f" ({low} to {high})"
    tasks = counted(score["tasks"], "held-out task" if score["split"] == "held_out" else "task")
    return (
        f"{objective}: {gain}{unit_of_change(objective)}{interval} "
        f"for {_NAMES[score['policy']]}, on {tasks}."
    )


def _confidence(source: Source, score: Row | None) -> tuple[str, ...]:
    run = source.run
    if not run["confirms"]:
        flattered = score and not score["fresh"]
        return (
            "This search promotes on the trials that it selects by, so luck alone can promote.",
            *(["The figures come from those trials too, and flatter it."] if flattered else []),
        )
    pairs = sum(d["pairs"] or 0 for d in source.decisions if d["verdict"] == "promoted")
    return (
        f"Confirmed on {counted(pairs, 'fresh pair')} of trials. The chance of any false "
        f"promotion in the run is held to {percent(run['alpha'])}.",
        _tally(source),
    )


def _nothing_promoted(source: Source) -> Answer:
    if source.run["search"] == "sampling":
        return Answer("This baseline only resamples the seed harness, so no harness changed.")
    yet = "" if source.run["ended"] else " so far"
    return Answer(
        f"No harness has been shown to beat the seed{yet}.",
        how_sure=(_tally(source), "A gain too small for this many trials to show may still exist."),
    )


def _tally(source: Source) -> str:
    verdicts = Counter(decision["verdict"] for decision in source.decisions)
    if not verdicts:
        return "No challenger has had a verdict."
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items()))
    return f"Verdicts: {counts}."
