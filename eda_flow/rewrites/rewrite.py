"""Makes a design from its start and a recipe: the passes, in their order."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.rewrites import reader, resets
from evoharness.eda_flow.rewrites.accumulators import restructure_accumulators
from evoharness.eda_flow.rewrites.adders import Adder
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.gates import flatten_selects, to_gates
from evoharness.eda_flow.rewrites.latency import Budget
from evoharness.eda_flow.rewrites.passes.move import Move
from evoharness.eda_flow.rewrites.recipes import MOVES, Recipe, describe, recipe_of
from evoharness.eda_flow.rewrites.registers import copy_registers, merge_registers
from evoharness.eda_flow.rewrites.resynthesis import Goal, resynthesise
from evoharness.eda_flow.rewrites.retiming import Staging, retime
from evoharness.eda_flow.rewrites.simulation import loses_known_outputs
from evoharness.eda_flow.rewrites.sums import merge_sums
from evoharness.eda_flow.rewrites.traits import Trait, find_traits
from evoharness.eda_flow.rewrites.verilog import write_verilog

T = TypeVar("T")

_ADDERS: Mapping[str, Adder] = {
    "brent_kung_adders": "brent_kung",
    "kogge_stone_adders": "kogge_stone",
    "sklansky_adders": "sklansky",
    "ripple_adders": "ripple",
}
_SEGMENT_BITS = {"carry_save": 1, "segment_accumulators": 4}
_ABC_GOALS: Mapping[str, Goal] = {"clean_up": "smaller", "shallow_logic": "shallower"}
_LATENCY_SHARE = {"half_stages": 0.5, "all_stages": 1.0}
_DERATING = {"retime": 1.0, "retime_with_margin": 1.25}
_MAX_FANOUT = {"copy_registers": 12}


@dataclass(frozen=True)
class Rewritten:
    header: str
    """A comment with the moves made and the latency added."""
    module: str
    latency: dict[str, int]
    """Over the baseline, so with what the start had already added."""
    moves: Recipe

    @property
    def source(self) -> str:
        return self.header + self.module


def traits_of(design: Design, source: str, latency: Latency, cache: Cache) -> frozenset[Trait]:
    """Raises `NotApplicable` for a source that the rewriter cannot model."""

    def find() -> list[Trait]:
        module = reader.elaborate(design, source, cache)
        circuit = reader.read_circuit(design, module)
        product_bits = max(reader.narrowest_operands(module), default=0)
        return list(find_traits(circuit, Budget(design, latency), product_bits))

    return frozenset(
        cache.get("rewrites.traits", [design.contract, source, latency], list[Trait], find)
    )


def available_moves(design: Design, source: str, latency: Latency, cache: Cache) -> Sequence[Move]:
    """The moves that have something to work on. `latency` is what `source` has already added."""
    try:
        traits = traits_of(design, source, latency, cache)
    except NotApplicable:
        return []
    return [move for move in MOVES if traits.issuperset(move.needs)]


def rewrite(
    design: Design, source: str, latency: Latency, moves: Sequence[str], cache: Cache
) -> Rewritten:
    """`source` after `moves` and their companions. Raises `NotApplicable`."""
    recipe = recipe_of(moves, traits_of(design, source, latency, cache))

    def make() -> Rewritten | str:
        module = reader.elaborate(design, source, cache)
        circuit = reader.read_circuit(design, module, booth="booth_multipliers" in recipe)
        # The reader of the header should know of this move even where nobody asked for it.
        listed = (*recipe, "pipeline_reset") if _pipelines_reset(circuit, recipe) else recipe
        try:
            circuit, added = _transformed(circuit, Budget(design, latency), recipe, cache)
        except NotApplicable as reason:
            return str(reason)
        total = {group: latency[group] + cycles for group, cycles in added.items()}
        text = write_verilog(circuit, design, reader.read_interface(design, source, module))
        return Rewritten(_header(design, tuple(dict.fromkeys(listed)), total), text, total, recipe)

    outcome = cast(type[Rewritten | str], Rewritten | str)
    made = cache.get("rewrites.rewrite", [design.contract, source, latency, recipe], outcome, make)
    if isinstance(made, str):
        raise NotApplicable(made)
    return made


def _transformed(
    circuit: Circuit, budget: Budget, recipe: Recipe, cache: Cache
) -> tuple[Circuit, Latency]:
    reset = budget.design.reset
    added: Latency = budget.most(_chosen(recipe, _LATENCY_SHARE) or 0)
    staged = any(added.values())
    meets_unknowns = resets.reads_unreset_registers(circuit)
    reset_pipelined = _pipelines_reset(circuit, recipe)
    if reset_pipelined:
        circuit = resets.pipeline_reset(circuit)

    plain = _restructured(circuit, ()) if meets_unknowns else None
    circuit = _restructured(circuit, recipe)
    if plain and loses_known_outputs(plain, circuit, reset):
        raise NotApplicable("the X of a register with no reset would reach an output")
    if "collapse_logic" in recipe:
        circuit = resynthesise(circuit, "collapsed", reset, cache)

    # Stages come first, since ABC takes every register for early and would lengthen the loops.
    goal = _chosen(recipe, _ABC_GOALS)
    derating, max_fanout = _chosen(recipe, _DERATING), _chosen(recipe, _MAX_FANOUT)
    staging = Staging(added, bool(derating), reset_pipelined, derating or 1.0, max_fanout)
    if staged:
        circuit, added = retime(circuit, budget, staging)
    if goal:
        circuit = resynthesise(circuit, goal, reset, cache)
    if derating and (goal or not staged):
        no_stages = replace(staging, added=budget.most(0), reset_pipelined=False)
        circuit, _ = retime(circuit, budget, no_stages)
    if max_fanout:
        circuit = copy_registers(circuit, max_fanout)
    return circuit, added


def _restructured(circuit: Circuit, recipe: Recipe) -> Circuit:
    """As gates, after the moves that work on whole sums and multiplexers."""
    staged = bool(_chosen(recipe, _LATENCY_SHARE))
    segment_bits = _chosen(recipe, _SEGMENT_BITS)
    hoists = bool(segment_bits) or "hoist_enables" in recipe
    if "merge_sums" in recipe:
        circuit = merge_sums(circuit, spare_loops=staged and not hoists)
    if hoists:
        circuit = restructure_accumulators(circuit, segment_bits)
    if "flatten_muxes" in recipe:
        circuit = flatten_selects(circuit)
    # Kogge-Stone is the fastest in one piece, but has the most signals for a stage to cut.
    usual: Adder = "sklansky" if staged else "kogge_stone"
    adder = _chosen(recipe, _ADDERS) or usual
    balance, loops_last = "balance_trees" in recipe, "feedback_last" in recipe
    return merge_registers(to_gates(circuit, adder, balance=balance, loops_last=loops_last))


def _chosen(recipe: Recipe, settings: Mapping[str, T]) -> T | None:
    return next((settings[name] for name in recipe if name in settings), None)


def _pipelines_reset(circuit: Circuit, recipe: Recipe) -> bool:
    """Resetting the added stages would be wrong for whatever keeps working through a reset."""
    if not (_chosen(recipe, _LATENCY_SHARE) and resets.has_resets(circuit)):
        return False
    asked = "pipeline_reset" in recipe
    return asked or resets.has_mixed_resets(circuit) or resets.has_feedthrough(circuit)


def _header(design: Design, moves: Recipe, latency: Latency) -> str:
    lines = [f"{design.top}, rewritten by evoharness. Moves:"]
    for move in describe(moves):
        lines += textwrap.wrap(f"- {move}.", 96, subsequent_indent="  ")
    cycles = ", ".join(f"{count} for {group}" for group, count in latency.items())
    return "".join(f"// {line}\n" for line in [*lines, f"Cycles of latency added: {cycles}."])
