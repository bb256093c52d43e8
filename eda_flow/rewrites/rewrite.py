"""Makes a design from its start and a plan."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.guard import guard_parameters
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.eda_flow.logic.certificate import Link, Step, read_certificate
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes.move import Move, Trait
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.reader import lower_to_words
from evoharness.eda_flow.rewrites.recipes import MOVES, recipe_of
from evoharness.eda_flow.rewrites.regions.rewriting import rewrite_regions
from evoharness.eda_flow.rewrites.source.defines import guard_defines
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.moves import apply_move
from evoharness.eda_flow.rewrites.traits import find_traits
from evoharness.eda_flow.rewrites.whole.rewriting import rewrite_whole


@dataclass(frozen=True)
class Rewritten:
    source: str
    latency: dict[str, int]
    """Over the baseline, so with what the start had already added."""
    moves: tuple[str, ...]
    """The names of its plan."""
    certificate: str


def traits_of(design: Design, source: str, latency: Latency, cache: Cache) -> frozenset[Trait]:
    """Raises `NotApplicable` for a source that cannot be rewritten as a whole."""

    def find() -> list[Trait]:
        read, module = lower_to_words(design, source, cache)
        for cut in read.cuts[:1]:
            raise NotApplicable(f"`{cut.name}` is {cut.what}, so moves need a place: at:SIGNAL")
        return find_traits(module, Headroom(design, latency), cache)

    key = [design.contract, source, latency]
    return frozenset(cache.get("rewrites.traits", key, list[Trait], find))


def available_moves(design: Design, source: str, latency: Latency, cache: Cache) -> Sequence[Move]:
    """The moves that have something to work on. `latency` is what `source` has already added."""
    try:
        traits = traits_of(design, source, latency, cache)
    except NotApplicable:
        return []
    return [move for move in MOVES if traits.issuperset(move.needs)]


def rewrite(
    design: Design,
    source: str,
    latency: Latency,
    moves: Sequence[str],
    cache: Cache,
    certificate: str = "",
) -> Rewritten:
    """`source` after `moves`, which are the names of a `Plan`, and their companions.

     Raises `NotApplicable`.

    `certificate` is that of `source`, if it has one.
    """
    plan = Plan.of(moves)
    if not plan.is_local:
        plan = replace(
            plan, recipe=recipe_of(plan.recipe, traits_of(design, source, latency, cache))
        )

    def make() -> Rewritten | str:
        try:
            return _rewritten(design, source, latency, plan, cache, certificate)
        except NotApplicable as reason:
            return str(reason)

    outcome = cast(type[Rewritten | str], Rewritten | str)
    key = [design.contract, origin_of(design), source, latency, plan, certificate]
    made = cache.get("rewrites.rewrite", key, outcome, make)
    if isinstance(made, str):
        raise NotApplicable(made)
    return made


def edited(design: Design, source: str, plan: Plan, cache: Cache) -> str:
    """`source` after a plan's edits of statements alone."""
    for kind, subject in plan.edits:
        source = apply_move(Parsed(design, source, cache), kind, subject)
    return source


def _rewritten(
    design: Design, source: str, latency: Latency, plan: Plan, cache: Cache, certificate: str
) -> Rewritten:
    stages = sum(kind == "pipeline_register" for kind, _ in plan.edits)
    if not design.allows(total := {group: n + stages for group, n in latency.items()}):
        raise NotApplicable("no latency is left to add")
    if plan.edits:
        source, certificate = edited(design, source, plan, cache), ""
    if stages and design.reset:
        # Whether a design rests while a new stage fills after a reset depends on its constants.
        guard_defines(parsed := Parsed(design, source, cache), edits := parsed.edits())
        source = guard_parameters(design, edits.result(), cache)
    steps = _steps_to(design, source, total, certificate)
    if plan.ends:
        source, certificate = rewrite_regions(design, source, total, plan, steps, cache)
    elif not plan.is_local:
        source, total, certificate = rewrite_whole(design, source, total, plan.recipe, steps, cache)
    return Rewritten(source, total, plan.names, certificate)


def _steps_to(design: Design, source: str, latency: Latency, certificate: str) -> list[Link]:
    """From the baseline to a start. With no certificate, the gate guesses that step."""
    if screen(source, synthesis=True).split() == screen(design.baseline, synthesis=True).split():
        return []
    with suppress(ValueError):
        *earlier, last = read_certificate(certificate)
        return [*earlier, Link.of(last.move, last.latency, replace(last.unpack(), source=source))]
    return [Link.of("start", latency, Step(source=source))]
