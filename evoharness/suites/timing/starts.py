"""The states from which trials start: a design's own sources, and what some moves make of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import Field

from evoharness.agents.designers.designer import Lesson
from evoharness.agents.designers.submitted import guarded_check
from evoharness.declared import Declared, OneOrMore
from evoharness.eda_flow.design import BASELINE, Design
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.rewrite import rewrite
from evoharness.eda_flow.tools.meter import metered
from evoharness.errors import UsageError


class Recipe(Declared):
    """Makes a state from the baseline."""

    moves: OneOrMore[str] = Field(min_length=1)
    target_mhz: float | None = Field(default=None, gt=0)


class States(Declared):
    states: Mapping[str, Mapping[str, Recipe]]
    """By design, as `suite.designs` names one, and then by the state's own name."""


@dataclass(frozen=True)
class Start:
    source: Judged
    state: Judged
    """What `moves` have made of the source, which is where a trial begins."""
    moves: tuple[str, ...] = ()
    target_mhz: float | None = None
    results: frozenset[str] = frozenset()
    """The cached results that went into `state`. No trial is charged for them."""
    readable: str = ""
    lessons: tuple[Lesson, ...] = ()
    """Of earlier trials from `state`."""

    @staticmethod
    def at(source: Judged) -> "Start":
        return Start(source, source)


def measure_start(judge: Judge, name: str = BASELINE) -> Judged:
    """The baseline is right by definition; any other start needs the deep check too."""
    design = judge.design
    if name == BASELINE:
        judged = judge.tier2(judge.tier1(design.baseline))
    else:
        judged = guarded_check(judge, design.starts[name], design.start_certificates.get(name, ""))
    return _accepted(judged, design, name)


def make_start(judge: Judge, name: str, recipe: Recipe | None) -> Start:
    if recipe is None:
        return Start.at(measure_start(judge, name))
    design, none_added = judge.design, dict.fromkeys(judge.design.latency, 0)
    with metered() as meter:
        try:
            made = rewrite(
                design, design.baseline, none_added, recipe.moves, judge.cache, "", judge.technology
            )
        except NotApplicable as reason:
            raise UsageError(f"suite.states: {name} of {design.name}: {reason}") from None
        state = guarded_check(judge, made.source, made.certificate, made.moves)
    state, results = _accepted(state, design, name), frozenset(meter.results)
    return Start(measure_start(judge), state, made.moves, recipe.target_mhz, results)


def task_features(design: Design, judged: Judged) -> dict[str, float]:
    """What the router knows of a design's present state."""
    left = max(group.max - judged.verdict.latency[name] for name, group in design.latency.items())
    return {**judged.timing.features, "latency_left": float(left)}


def _accepted(judged: Judged, design: Design, name: str) -> Judged:
    if not judged.verdict.accepted:
        raise UsageError(f"The {name} source of {design.name} is refused: {judged.verdict.reason}")
    return judged
