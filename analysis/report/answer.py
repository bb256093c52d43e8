"""The top of the report: what improved, by how much and how sure that is, in plain words."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from evoharness.analysis.report import words
from evoharness.analysis.report.designs import DesignReport
from evoharness.analysis.report.source import Row, Source
from evoharness.runs.suite import SOLVED


@dataclass(frozen=True)
class Answer:
    headline: str
    gains: tuple[Row, ...] = ()
    """The scores behind the headline, then those of other objectives that clearly moved."""
    how_sure: tuple[str, ...] = ()
    second_line: str = ""


def answer(source: Source, designs: Collection[DesignReport]) -> Answer:
    """Leads with the harness, unless only a design got better."""
    fastest, proof = _of_designs(designs)
    if source.optimizes:
        yet = "" if source.run["ended"] else " so far"
        unbeaten = Answer(f"Nothing has beaten the original design{yet}.")
        return Answer(fastest, how_sure=(proof,)) if fastest else unbeaten
    found = _of_harnesses(source, bool(designs))
    if fastest and not source.promotions:
        return Answer(fastest, (), (proof, *found.how_sure), second_line=found.headline)
    return replace(found, second_line=fastest)


def _of_designs(designs: Collection[DesignReport]) -> tuple[str, str]:
    """What the most improved design reached, if any did improve, and how it was checked."""
    results = {d.name: best for d in designs if (best := d.signed_off or d.best)}
    if not results:
        return "", ""
    name, best = max(results.items(), key=lambda item: item[1].speedup or 0)
    mark = "" if best.proof == "proved" else "not proved"
    flow = ", ".join(filter(None, (best.label, f"{best.flow} flow", mark)))
    mhz = f"{words.number(best.fmax_mhz)}\xa0MHz ({flow})"
    check = "was proved" if best.proof == "proved" else "was simulated, not proved"
    proof = f"That the design matches its baseline {check}."
    if best.speedup is None:
        return f"{name} has reached {mhz}." if len(designs) == 1 else "", proof
    if best.speedup <= 1:
        return "", proof
    most = f", the largest gain of {len(designs):,} designs" if len(designs) > 1 else ""
    return f"{name} went from {words.number(best.baseline_fmax_mhz)} to {mhz}{most}.", proof


def _of_harnesses(source: Source, has_designs: bool) -> Answer:
    run = source.run
    if not run["trials"]:
        return Answer("No trial has finished yet.")
    if not source.rows("FROM trials WHERE scored LIMIT 1"):
        [latest] = source.rows("FROM trials ORDER BY id DESC LIMIT 1")
        cause = f"The latest ended as {latest['outcome']}. The failures query has the reason."
        return Answer("No trial could be scored.", how_sure=(cause,))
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
        headline = "Routing among harnesses was confirmed to beat the seed"
    solved = "that meet the target" if has_designs else "solved"
    name = f"the share of trials {solved}" if objective == SOLVED else objective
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


def describe_guess(guess: Row) -> list[str]:
    """From `best_guess` of `summary.json`."""
    members, gain, cost = guess["members"], guess["predicted_gain"], guess["to_confirm"]
    who = (
        f"Routing among {', '.join(members)}" if len(members) > 1 else f"Harness {guess['policy']}"
    )
    dollars = f", about ${cost['cost_usd']:,.2f}" if cost["cost_usd"] else ""
    return [
        f"{who} is predicted to change {guess['objective']} by {gain['mean']:+.3g} "
        f"({gain['low']:+.3g} to {gain['high']:+.3g}).",
        f"A test takes {cost['trials']:,} more trials{dollars}, and has a {cost['chance']:.0%} "
        "chance to confirm it.",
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
        )
    pairs = [d["pairs"] for d in source.decisions if d["verdict"] == "promoted"]
    basis = "The promotion rests on" if len(pairs) == 1 else "Each promotion rests on at least"
    return (
        f"{basis} {words.counted(min(pairs), 'fresh pair')} of trials. The chance of any false "
        f"promotion in the run is held to {words.percent(run['alpha'])}.",
        _tally(source),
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
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items()))
    return f"Verdicts: {counts}."
