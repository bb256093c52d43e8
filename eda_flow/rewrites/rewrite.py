"""Makes a design from its start and a plan."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.guard import guard_parameters
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.eda_flow.logic.certificate import Link, Step, read_certificate, write_certificate
from evoharness.eda_flow.rewrites.cells.steps import CellStep, take_step
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes.move import Move, Trait
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.progress import Figures, Progress
from evoharness.eda_flow.rewrites.reader import lower_to_words
from evoharness.eda_flow.rewrites.recipes import MOVES, recipe_of
from evoharness.eda_flow.rewrites.regions.rewriting import Regions
from evoharness.eda_flow.rewrites.source.defines import guard_defines
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.moves import apply_move
from evoharness.eda_flow.rewrites.traits import find_traits
from evoharness.eda_flow.rewrites.whole.rewriting import Whole
from evoharness.eda_flow.technology.technology import Technology

T = TypeVar("T")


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
    technology: Technology | None = None,
) -> Rewritten:
    """`source` after `moves`, which are the names of a `Plan`, and their companions.

    `certificate` is that of `source`, if it has one. Steps on cells need the `technology`.
    Raises `NotApplicable`.
    """
    plan = _completed(design, source, latency, Plan.of(moves), cache)

    def make() -> Rewritten:
        text, total = _edited_start(design, source, latency, plan, cache)
        if plan.is_local and not plan.ends:
            return Rewritten(text, total, plan.names, "")
        earlier = _steps_to(design, text, total, "" if plan.edits else certificate)
        subject = _subject(design, text, total, plan, technology, cache)
        text, total, links = subject.write(_progress(subject, plan.steps))
        return Rewritten(text, total, plan.names, write_certificate([*earlier, *links]))

    cells = technology.fingerprint if technology and plan.steps else None
    key = [design.contract, origin_of(design), source, latency, plan, certificate, cells]
    return _or_reason(cache, "rewrites.rewrite", key, Rewritten, make)


def estimated(
    design: Design, source: str, latency: Latency, plan: Plan, technology: Technology, cache: Cache
) -> Figures:
    """Of a plan that has steps on cells, at none of the cost of writing, proving or placing it."""
    plan = _completed(design, source, latency, plan, cache)

    def find() -> Figures:
        text, total = _edited_start(design, source, latency, plan, cache)
        subject = _subject(design, text, total, plan, technology, cache)
        figures = _progress(subject, plan.steps).figures
        assert figures
        return figures

    key = [design.contract, origin_of(design), source, latency, plan, technology.fingerprint]
    return _or_reason(cache, "rewrites.estimate", key, Figures, find)


def edited(design: Design, source: str, plan: Plan, cache: Cache) -> str:
    """`source` after a plan's edits of statements alone."""
    for kind, subject in plan.edits:
        source = apply_move(Parsed(design, source, cache), kind, subject)
    return source


def _completed(design: Design, source: str, latency: Latency, plan: Plan, cache: Cache) -> Plan:
    if plan.is_local:
        return plan
    return replace(plan, recipe=recipe_of(plan.recipe, traits_of(design, source, latency, cache)))


def _edited_start(
    design: Design, source: str, latency: Latency, plan: Plan, cache: Cache
) -> tuple[str, dict[str, int]]:
    stages = sum(kind == "pipeline_register" for kind, _ in plan.edits)
    if not design.allows(total := {group: n + stages for group, n in latency.items()}):
        raise NotApplicable("no latency is left to add")
    source = edited(design, source, plan, cache)
    if stages and design.reset:
        # Whether a design rests while a new stage fills after a reset depends on its constants.
        guard_defines(parsed := Parsed(design, source, cache), edits := parsed.edits())
        source = guard_parameters(design, edits.result(), cache)
    return source, total


def _subject(
    design: Design,
    source: str,
    latency: Latency,
    plan: Plan,
    technology: Technology | None,
    cache: Cache,
) -> Regions | Whole:
    if plan.steps and not technology:
        raise NotApplicable(f"{plan.steps[0].move} needs a technology")
    kind = Regions if plan.ends else Whole
    return kind(design, source, latency, plan, technology if plan.steps else None, cache)


def _progress(subject: Regions | Whole, steps: Sequence[CellStep]) -> Progress:
    """Each step is cached, so a plan that goes on from another pays only for its last."""
    if not steps:
        return subject.gates()

    def take() -> Progress:
        before = _progress(subject, steps[:-1])
        certifier = subject.certifier(before.links)
        return take_step(before, steps[-1], subject.around(), certifier)

    key = [subject.key, subject.recipe, steps]
    return _or_reason(subject.cache, "rewrites.step", key, Progress, take)


def _or_reason(cache: Cache, step: str, key: object, kind: type[T], make: Callable[[], T]) -> T:
    """The cache keeps a `NotApplicable` too."""

    def attempt() -> T | str:
        try:
            return make()
        except NotApplicable as reason:
            return str(reason)

    made = cache.get(step, key, cast(type[T | str], kind | str), attempt)
    if isinstance(made, str):
        raise NotApplicable(made)
    return made


def _steps_to(design: Design, source: str, latency: Latency, certificate: str) -> list[Link]:
    """From the baseline to a start. With no certificate, the gate guesses that step."""
    if screen(source, synthesis=True).split() == screen(design.baseline, synthesis=True).split():
        return []
    with suppress(ValueError):
        *earlier, last = read_certificate(certificate)
        return [*earlier, Link.of(last.move, last.latency, replace(last.unpack(), source=source))]
    return [Link.of("start", latency, Step(source=source))]
