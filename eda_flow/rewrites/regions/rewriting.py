"""Rewrites the logic before a plan's end points, with the moves that need no register."""

from collections.abc import Sequence
from dataclasses import dataclass

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.elaborate import elaborate, read_whole
from evoharness.eda_flow.frontend.module import Module
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.sources.patch import NoPatch, patch_for
from evoharness.eda_flow.logic.certificate import Link
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.driver import run_passes
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes.move import Move, Request, Trait
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.reader import lower_logic, read_circuit
from evoharness.eda_flow.rewrites.recipes import MOVES, Recipe, recipe_of
from evoharness.eda_flow.rewrites.regions.certificate import Chain, certify_regions
from evoharness.eda_flow.rewrites.regions.modules import Modules
from evoharness.eda_flow.rewrites.regions.region import Region
from evoharness.eda_flow.rewrites.regions.selection import select_regions
from evoharness.eda_flow.rewrites.regions.slowness import Slowness
from evoharness.eda_flow.rewrites.regions.splice import Splice
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.traits import find_traits
from evoharness.eda_flow.rewrites.verilog import write_body, write_module

LOGIC_TRAITS = frozenset(
    {Trait.ADDERS, Trait.CHAINED_SUMS, Trait.WIDE_PRODUCTS, Trait.NESTED_MUXES}
)
"""All that logic with no register can have."""
USUAL_RECIPE = ("merge_sums", "balance_trees", "shallow_logic")
_LOGIC = Design(name="logic", top="logic", baseline="", clock=None)
_HEADROOM = Headroom(_LOGIC, {"inputs": 0})


@dataclass(frozen=True)
class _Made:
    circuit: Circuit
    certifier: Certifier
    moves: list[Move]


def rewrite_regions(
    design: Design, source: str, latency: Latency, plan: Plan, steps: Sequence[Link], cache: Cache
) -> tuple[str, str]:
    """The source with its generated modules, and a certificate if its proof may need one."""
    parsed = Parsed(design, source, cache)
    regions = _regions(parsed, plan.ends, cache)
    recipe, chains, has_sums = recipe_of(plan.recipe, LOGIC_TRAITS), [], False
    edits, outline = parsed.edits(), parsed.edits()
    for region in regions:
        netlist, inputs, outputs = region.netlist(_LOGIC.top)
        module = lower_logic(netlist, _LOGIC.top, cache)
        traits = set(find_traits(module, _HEADROOM, cache))
        made = _logic(module, traits, recipe, cache)
        body = write_body(made.circuit, _LOGIC, module.ports)[0]
        for text, lines in ((outline, None), (edits, body)):
            splice = Splice(region, text)
            comment = [
                *splice.comment(),
                f"Moves: {', '.join(move.name for move in made.moves) or 'none'}.",
            ]
            splice.write(write_module(splice.module, module.ports, comment, lines), inputs, outputs)
        chains.append(Chain(splice.instance, module.ports, made.certifier.machines))
        has_sums |= Trait.CHAINED_SUMS in traits or any(c.kind == "$mul" for c in module.cells)
    try:
        patch_for(design, edits.result())
    except NoPatch as reason:
        raise NotApplicable(f"it cannot be a patch: {reason}") from reason
    # The gate proves other logic in one step, which is quicker than following a chain.
    certificate = (
        certify_regions(design, outline.result(), latency, chains, steps, cache)
        if has_sums or len(steps) > 1
        else ""
    )
    return edits.result(), certificate


def with_move(recipe: Recipe, move: Move) -> Recipe:
    """In place of any other of its slot."""
    others = (other.name for other in MOVES if other.name in recipe and other.slot != move.slot)
    return recipe_of([*others, move.name], LOGIC_TRAITS)


def _regions(parsed: Parsed, ends: Sequence[str], cache: Cache) -> list[Region]:
    design, screened = parsed.design, screen(parsed.text, synthesis=True)
    try:
        modules = Modules(read_whole(design, screened, cache), cache)
        slowness = Slowness(elaborate(design, screened, cache), cache)
    except Refusal as refusal:
        raise NotApplicable(f"Yosys cannot read it: {refusal}") from refusal
    if regions := select_regions(parsed, modules, slowness, ends):
        return regions
    raise NotApplicable(f"no statement before {ends[0]} can take its value from generated logic")


def _logic(module: Module, traits: set[Trait], recipe: Recipe, cache: Cache) -> _Made:
    """With those of the moves that have something to work on here."""
    chosen = {
        move.slot: move for move in MOVES if move.name in recipe and traits.issuperset(move.needs)
    }

    def make() -> _Made:
        circuit = read_circuit(_LOGIC, module, cache, booth="multiplier" in chosen)
        certifier = Certifier(_LOGIC, _HEADROOM.used, [])
        circuit = run_passes(circuit, Request(chosen, _HEADROOM, cache, quick=True), certifier)
        return _Made(circuit, certifier, list(chosen.values()))

    try:
        return make()
    except NotApplicable:
        if chosen.pop("collapse", None) is None:
            raise
        return make()
