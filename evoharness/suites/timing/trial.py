"""One trial: a harness makes attempts on one task, from its start, until the plateau rule fires."""

import random
from collections.abc import Collection, Mapping, Sequence
from typing import cast

from evoharness.agents.designers.designer import Brief, Designer, Lesson
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.eda_flow.tools.meter import metered
from evoharness.runs.rows import UNSCORED, Attempt
from evoharness.runs.suite import Genome, Outcome, Result
from evoharness.suites.timing.attempt import design_ids, lesson_of, make_attempt, moves_of
from evoharness.suites.timing.metrics import correct_changes, pass_rate
from evoharness.suites.timing.plateau import MAX_ATTEMPTS, plateau
from evoharness.suites.timing.starts import Start

_LAST_RESORT_WEIGHT = 1e-9


def draw_family(weights: Mapping[str, float], among: Collection[str], rng: random.Random) -> str:
    """One with no weight is drawn only when no other is left."""
    families = sorted(among)
    return rng.choices(families, [weights.get(f) or _LAST_RESORT_WEIGHT for f in families])[0]


def remembered(lessons: Sequence[Lesson], genome: Genome) -> Sequence[Lesson]:
    return lessons[max(0, len(lessons) - genome["lessons"]) :]


def run_attempts(
    designer: Designer,
    genome: Genome,
    judge: Judge,
    start: Start,
    target_mhz: float,
    seed: int,
    most: int = MAX_ATTEMPTS,
) -> Result:
    rng = random.Random(seed)
    attempts: list[Attempt] = []
    texts: list[str] = []
    best, moves, readable = start.state, start.moves, ""
    stop, passed_over = None, list[Attempt]()
    families = {*FAMILIES, *genome["fix_families"]}
    still_open = set(families)
    with metered() as meter:
        while stop is None:
            family = draw_family(genome["fix_families"], still_open, rng)
            lessons = remembered([lesson_of(attempt) for attempt in attempts], genome)
            state = judge, target_mhz, start.source, best, moves
            brief = Brief(*state, family, lessons, rng.getrandbits(63), readable=readable)
            made = make_attempt(designer, genome, brief, design_ids(attempts))
            if made.attempt["outcome"] == "exhausted":
                still_open.remove(family)
                if still_open:
                    passed_over.append(made.attempt)
                    continue
            attempt = _after(passed_over, made.attempt) | Attempt(index=len(attempts))
            attempts.append(attempt)
            texts, passed_over = [*texts, *made.texts], []
            if made.deep_checked:
                best, moves, readable = made.deep_checked, moves_of(attempt), made.readable
                still_open = set(families)
            if attempt["outcome"] in UNSCORED:
                stop = attempt["reason"]
            elif not still_open:
                stop = "no family has a move left"
            else:
                speeds = [attempt.get("fmax_mhz") for attempt in attempts]
                stop = plateau(start.state.timing.fmax_mhz, speeds, most)
    margin = best.timing.slack_ns(target_mhz) * target_mhz / 1000
    outcome = _outcome(attempts, margin)
    cost_usd = sum(attempt["cost_usd"] for attempt in attempts)
    metrics = {
        "margin": margin,
        "correct_changes": correct_changes(attempts, most),
        "area": best.timing.area_um2 / start.state.timing.area_um2,
        "pass_rate": pass_rate(attempts),
        "cpu_s": meter.charged_s,
        "cost_usd": cost_usd,
    }
    return Result(
        outcome,
        {} if outcome in UNSCORED else metrics,
        detail=stop,
        attempts=attempts,
        texts=texts,
        cost_usd=cost_usd,
        spent_cpu_s=meter.spent_s,
    )


def _after(passed_over: Sequence[Attempt], attempt: Attempt) -> Attempt:
    """Looking at a family that has no move is no attempt, but its cost counts in the next."""
    if not passed_over:
        return attempt
    return attempt | Attempt(
        passed_over=", ".join(one["family"] for one in passed_over),
        cpu_s=sum(one["cpu_s"] for one in (*passed_over, attempt)),
    )


def _outcome(attempts: Sequence[Attempt], margin: float) -> Outcome:
    last = attempts[-1]["outcome"]
    never_submitted = last in {"timeout", "malformed"} and not any("stage" in a for a in attempts)
    if last in UNSCORED or never_submitted:
        return cast(Outcome, last)
    return "passed" if margin >= 0 else "failed"
