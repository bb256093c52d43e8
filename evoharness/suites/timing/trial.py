"""One trial: a harness makes attempts on one task, from its start, until the plateau rule fires."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import cast

from evoharness.agents.designers.designer import Brief, Designer, Lesson
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.eda_flow.tools.meter import metered
from evoharness.runs.rows import UNSCORED, Attempt
from evoharness.runs.suite import Genome, Outcome, Result
from evoharness.suites.timing.attempt import Made, design_ids, lesson_of, make_attempt, moves_of
from evoharness.suites.timing.metrics import correct_changes, pass_rate
from evoharness.suites.timing.plateau import MAX_ATTEMPTS, STATE_ATTEMPTS, plateau
from evoharness.suites.timing.starts import Start

_LAST_RESORT_WEIGHT = 1e-9

Attempter = Callable[[str, Sequence[Made], int], Made]
"""Makes an attempt, given its family, the trial's earlier attempts and a seed."""


def family_weights(weights: Mapping[str, float], families: Sequence[str]) -> list[float]:
    """One with no weight is drawn only when no other is left."""
    return [weights.get(family) or _LAST_RESORT_WEIGHT for family in families]


def draw_family(weights: Mapping[str, float], among: Collection[str], rng: random.Random) -> str:
    families = sorted(among)
    return rng.choices(families, family_weights(weights, families))[0]


def remembered(lessons: Sequence[Lesson], genome: Genome) -> Sequence[Lesson]:
    return lessons[max(0, len(lessons) - genome["lessons"]) :]


def attempter(
    designer: Designer, genome: Genome, judge: Judge, start: Start, target_mhz: float
) -> Attempter:
    def attempt(family: str, earlier: Sequence[Made], seed: int) -> Made:
        records = [made.attempt for made in earlier]
        lessons = [*start.lessons, *remembered([lesson_of(one) for one in records], genome)]
        best, moves, readable = start.state, start.moves, start.readable
        for made in earlier:
            if made.deep_checked:
                best, moves, readable = made.deep_checked, moves_of(made.attempt), made.readable
        state = judge, target_mhz, start.source, best, moves
        brief = Brief(*state, family, lessons, seed, readable=readable)
        return make_attempt(designer, genome, brief, design_ids(records))

    return attempt


def run_attempts(
    designer: Designer,
    genome: Genome,
    judge: Judge,
    start: Start,
    target_mhz: float,
    seed: int,
    most: int = MAX_ATTEMPTS,
) -> Result:
    attempt, timing = attempter(designer, genome, judge, start, target_mhz), start.state.timing
    with metered(free=start.results) as meter:
        result = play(attempt, genome, timing.fmax_mhz, timing.area_um2, target_mhz, seed, most)
    metrics = {**result.metrics, "cpu_s": meter.charged_s} if result.metrics else {}
    return replace(result, metrics=metrics, spent_cpu_s=meter.spent_s)


def play(
    attempt: Attempter,
    genome: Genome,
    start_mhz: float,
    start_um2: float,
    target_mhz: float,
    seed: int,
    most: int,
) -> Result:
    """The result of a trial, but for its CPU time."""
    made, drawn, stop = _until_plateau(attempt, genome["fix_families"], start_mhz, seed, most)
    attempts = [one.attempt for one in made]
    improved = [(one["fmax_mhz"], one["area_um2"]) for one in attempts if one["improved"]]
    best_mhz, best_um2 = improved[-1] if improved else (start_mhz, start_um2)
    margin = 1 - target_mhz / best_mhz
    outcome = _outcome(attempts, margin)
    cost_usd = sum(one["cost_usd"] for one in attempts)
    metrics = {
        "margin": margin,
        "correct_changes": correct_changes(attempts, most),
        "area": best_um2 / start_um2,
        "pass_rate": pass_rate(attempts),
        "cost_usd": cost_usd,
    }
    return Result(
        outcome,
        {} if outcome in UNSCORED else metrics,
        detail=stop,
        attempts=attempts,
        texts=[text for one in made for text in one.texts],
        cost_usd=cost_usd,
        # In a long trial, what is drawn also follows from how the trial went.
        drawn={"fix_families": drawn} if most <= STATE_ATTEMPTS else {},
    )


def _until_plateau(
    attempt: Attempter, weights: Mapping[str, float], start_mhz: float, seed: int, most: int
) -> tuple[list[Made], Counter[str], str]:
    """The attempts, how often each family was drawn, and why there are no more."""
    rng, made, passed_over = random.Random(seed), list[Made](), list[Attempt]()
    families = {*FAMILIES, *weights}
    still_open, drawn = set(families), Counter[str]()
    while True:
        family = draw_family(weights, still_open, rng)
        drawn[family] += 1
        new = attempt(family, made, rng.getrandbits(63))
        if new.attempt["outcome"] == "exhausted":
            still_open.remove(family)
            if still_open:
                passed_over.append(new.attempt)
                continue
        record = _after(passed_over, new.attempt) | Attempt(index=len(made))
        made.append(replace(new, attempt=record))
        passed_over = []
        if record["improved"]:
            still_open = set(families)
        if record["outcome"] in UNSCORED:
            return made, drawn, record["reason"]
        if not still_open:
            return made, drawn, "no family has a move left"
        if stop := plateau(start_mhz, [one.attempt.get("fmax_mhz") for one in made], most):
            return made, drawn, stop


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
