"""One trial: a harness makes attempts on one task, from its start, until the plateau rule fires."""

import random
from collections.abc import Mapping, Sequence
from typing import cast

from evoharness.agents.designers.designer import Brief, Designer, Lesson
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.tools.meter import metered
from evoharness.runs.rows import UNSCORED, Attempt
from evoharness.runs.suite import Genome, Outcome, Result
from evoharness.suites.timing.attempt import design_ids, lesson_of, make_attempt, moves_of
from evoharness.suites.timing.metrics import correct_changes, pass_rate
from evoharness.suites.timing.plateau import MAX_ATTEMPTS, plateau


def draw_family(weights: Mapping[str, float], rng: random.Random) -> str:
    families = sorted(weights)
    return rng.choices(families, [weights[family] for family in families])[0]


def remembered(lessons: Sequence[Lesson], genome: Genome) -> Sequence[Lesson]:
    return lessons[max(0, len(lessons) - genome["lessons"]) :]


def run_attempts(
    designer: Designer,
    genome: Genome,
    judge: Judge,
    start: Judged,
    target_mhz: float,
    seed: int,
    most: int = MAX_ATTEMPTS,
) -> Result:
    rng = random.Random(seed)
    attempts: list[Attempt] = []
    texts: list[str] = []
    best, moves, readable = start, cast(tuple[str, ...], ()), ""
    stop = None
    with metered() as meter:
        while stop is None:
            family = draw_family(genome["fix_families"], rng)
            lessons = remembered([lesson_of(attempt) for attempt in attempts], genome)
            state = judge, target_mhz, start, best, moves
            brief = Brief(*state, family, lessons, rng.getrandbits(63), readable=readable)
            made = make_attempt(designer, genome, brief, design_ids(attempts))
            attempt = made.attempt | Attempt(index=len(attempts))
            attempts.append(attempt)
            texts += made.texts
            if made.deep_checked:
                best, moves, readable = made.deep_checked, moves_of(attempt), made.readable
            if attempt["outcome"] in UNSCORED:
                stop = attempt["reason"]
            else:
                stop = plateau(start.timing.fmax_mhz, [a.get("fmax_mhz") for a in attempts], most)
    margin = best.timing.slack_ns(target_mhz) * target_mhz / 1000
    outcome = _outcome(attempts, margin)
    cost_usd = sum(attempt["cost_usd"] for attempt in attempts)
    metrics = {
        "margin": margin,
        "correct_changes": correct_changes(attempts, most),
        "area": best.timing.area_um2 / start.timing.area_um2,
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


def _outcome(attempts: Sequence[Attempt], margin: float) -> Outcome:
    last = attempts[-1]["outcome"]
    never_submitted = last in {"timeout", "malformed"} and not any("stage" in a for a in attempts)
    if last in UNSCORED or never_submitted:
        return cast(Outcome, last)
    return "passed" if margin >= 0 else "failed"
