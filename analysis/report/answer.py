"""The top of the report: what improved, by how much and how sure that is, in plain words."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from evoharness.analysis.report import words
from evoharness.analysis.report.design.attempts import DesignReport
from evoharness.analysis.report.design.best import Best
from evoharness.analysis.report.source import Row, Source
from evoharness.runs.suite import SOLVED


@dataclass(frozen=True)
class Answer:
    headline: str
    gains: tuple[Row, ...] = ()
    """The scores behind the headline, then those of other objectives that clearly moved."""
    how_sure: tuple[str, ...] = ()
    second_line: str = ""
    design: Best | None = None
    """The one that gained most."""


def answer(source: Source, designs: Collection[DesignReport]) -> Answer:
    """A search leads with its policy, and `optimize` with its design."""
    results = [design.bests[0] for design in designs if design.bests]
    best = max(results, key=lambda result: result.speedup or 0, default=None)
    if source.optimizes:
        if best and (best.is_faster or best.signed_off):
            return Answer(best.claim, second_line=best.price, design=best)
        yet = "" if source.run["ended"] else " so far"
        return Answer(f"Nothing has beaten the original design{yet}.")
    found = _of_harnesses(source, bool(designs))
    if not best:
        return found
    sentences = [best.claim, best.price]
    if best.is_faster and len(designs) > 1:
        rank = "the largest gain" if best.speedup else "one"
        sentences.append(f"That is {rank} of {len(designs):,} designs.")
    if best.is_faster:
        sentences.append(credit(source, best))
    return replace(found, second_line=" ".join(sentences), design=best if best.is_faster else None)


def credit(source: Source, best: Best) -> str:
    """A run's fastest design is often the work of a harness that was never promoted."""
    if start := best.noted("start"):
        return f"It is the start {start}, which was given, and no trial beat it."
    if not best.origin:
        return "No harness is on record as making it."
    origin, answer_ids = best.origin, source.answer_ids
    single = "the answer" if source.promotions else "the seed"
    ours = "one of the router's" if source.routes else single
    is_ours = origin.genome_id in answer_ids
    said = [
        f"It was found by harness {origin.genome_id[:6]}, which is {'not ' * (not is_ours)}{ours}."
    ]
    earlier = (row["genome_id"] for row in reversed(origin.built_on))
    if others := dict.fromkeys(name[:6] for name in earlier if name != origin.genome_id):
        said.append(f"That built on the work of {' and '.join(others)}.")
    if origin.start:
        said.append(f"The work began at the start {origin.start}, and not at the original.")
    if not is_ours and (again := [name for name in answer_ids if name in origin.finders]):
        said.append(f"Harness {again[0][:6]}, which is {ours}, found it too.")
    return " ".join(said)


def _of_harnesses(source: Source, has_designs: bool) -> Answer:
    run = source.run
    if not run["trials"]:
        return Answer("No trial has finished yet.")
    if not source.rows("FROM trials WHERE scored LIMIT 1"):
        [latest] = source.rows("FROM trials ORDER BY id DESC LIMIT 1")
        cause = f"The latest ended as {latest['outcome']}. The failures query has the reason."
        return Answer("No trial could be scored.", how_sure=(cause,))
    if run["search"] == "evaluate":
        given = words.counted(len(source.rows("SELECT DISTINCT policy FROM evaluated")), "harness")
        tasks = words.counted(len(source.tasks), "task")
        return Answer(f"An evaluation of {given} on {tasks}. Nothing was searched or promoted.")
    if not source.promotions:
        return _nothing_promoted(source)

    policy = "routed" if source.routes else "champion"
    objective = _leading_objective(source, policy)
    scores = [
        score
        for split in ("search", "held_out")
        if (score := source.scores.get((split, policy, objective))) and score["gain"] is not None
    ]
    if not run["confirms"]:
        headline = f"The {run['search']} search kept a new harness, unconfirmed"
    elif not source.routes:
        headline = "A better harness was confirmed"
    else:
        headline = f"A router among {len(source.routes)} harnesses was confirmed to be better"
    solved = "that meet the target" if has_designs else "solved"
    names = {SOLVED: f"the share of trials {solved}"}
    if has_designs:
        names |= {"margin": "the timing margin", "pass_rate": "the share of correct changes"}
    name = names.get(objective, objective)
    headline += _claim(source, name, [score for score in scores if score["split"] == "search"])
    if scores and scores[-1]["split"] == "held_out" and direction(source, scores[-1]) != "better":
        headline += " The held-out tasks do not show that gain clearly."
    others = [
        score
        for other in source.objectives
        if other != objective
        and (score := source.scores.get(("search", policy, other)))
        and direction(source, score) != "unclear"
    ]
    return Answer(headline, (*scores, *others), _confidence(source, scores))


def describe_guess(guess: Row, *, short: bool = False) -> list[str]:
    """From `best_guess` of `summary.json`. A page has `short` ids."""
    gain, cost = guess["predicted_gain"], guess["to_confirm"]
    members = [name[:6] if short else name for name in guess["members"]]
    who = f"Routing among {', '.join(members)}" if len(members) > 1 else f"Harness {members[0]}"
    dollars = f" (about ${cost['cost_usd']:,.2f})" if cost["cost_usd"] else ""
    return [
        f"{who} is predicted to change {guess['objective']} by {gain['mean']:+.3g} "
        f"({gain['low']:+.3g} to {gain['high']:+.3g}).",
        f"If that is right, a test of {cost['trials']:,} more trials{dollars} would confirm it "
        "four times in five.",
    ]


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


def _claim(source: Source, name: str, scores: list[Row]) -> str:
    """The end of the headline, from the score of the policy in force."""
    if not scores:
        return "."
    objective = scores[0]["objective"]
    of_seed = source.scores["search", "seed", objective]
    # Means over different tasks cannot be set side by side; the gain is over those in common.
    if any(score["tasks"] != of_seed["tasks"] for score in scores):
        gain = words.change(scores[0]["gain"], objective) + words.unit_of_change(objective)
        return f": {name} changed by {gain}."
    before, after = (words.amount(score["mean"], objective) for score in (of_seed, scores[0]))
    return f": {name} went from {before} to {after}."


def _confidence(source: Source, scores: list[Row]) -> tuple[str, ...]:
    run = source.run
    if not run["confirms"]:
        flattered = not all(score["fresh"] for score in scores)
        return (
            "This search promotes on the trials that it selects by, so luck alone can promote.",
            *["Some figures come from those trials too, and flatter it."] * flattered,
            _tally(source),
        )
    pairs = [d["pairs"] for d in source.decisions if d["verdict"] == "promoted"]
    basis = "The promotion rests on" if len(pairs) == 1 else "Each promotion rests on at least"
    return (
        _tally(source),
        f"{basis} {words.counted(min(pairs), 'fresh pair')} of trials. The chance that luck "
        f"promotes anything in the run is held to {words.percent(run['alpha'])}. A failure so rare "
        "that no pair met it is not weighed.",
    )


def _nothing_promoted(source: Source) -> Answer:
    if source.run["search"] == "sampling":
        return Answer("This baseline only resamples the seed harness, so no harness changed.")
    yet = "" if source.run["ended"] else " so far"
    return Answer(
        f"No harness has been shown to beat the seed{yet}.",
        how_sure=(f"{_tally(source)} A gain that this many trials cannot show may still exist.",),
    )


def _tally(source: Source) -> str:
    verdicts = Counter(decision["verdict"] for decision in source.decisions)
    if not verdicts:
        return "No harness has had a verdict against the seed."
    routers = sum(decision["subject"] == "router" for decision in source.promotions)
    promoted = words.counted(verdicts["promoted"], "promotion")
    if 0 < routers < verdicts["promoted"]:
        promoted += f" ({routers:,} of a router)"
    others = [f"{verdicts[v]:,} {v}" for v in ("rejected", "undecided") if verdicts[v]]
    tally = f"{promoted} in {words.counted(verdicts.total(), 'test')}"
    return f"{tally}, with {' and '.join(others)}." if others else f"{tally}."
