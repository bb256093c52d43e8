"""Makes a design from its start and a recipe: the passes, in their order."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.rewrites import reader, resets, resynthesis
from evoharness.eda_flow.rewrites.accumulators import restructure_accumulators
from evoharness.eda_flow.rewrites.adders import Adder
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.gates import flatten_selects, to_gates
from evoharness.eda_flow.rewrites.latency import Budget
from evoharness.eda_flow.rewrites.moves import MOVES, Move, Recipe, describe, recipe_of
from evoharness.eda_flow.rewrites.registers import copy_registers, merge_registers
from evoharness.eda_flow.rewrites.retiming import Staging, retime
from evoharness.eda_flow.rewrites.sums import merge_sums
from evoharness.eda_flow.rewrites.traits import Trait, find_traits
from evoharness.eda_flow.rewrites.verilog import write_verilog

T = TypeVar("T")

_ADDERS: Mapping[str, Adder] = {
    "brent_kung_adders": "brent_kung",
    "kogge_stone_adders": "kogge_stone",
    "ripple_adders": "ripple",
}
_SEGMENT_BITS = {"hoist_enables": 0, "carry_save": 1, "segment_accumulators": 4}
_SCRIPTS = {"clean_up": resynthesis.SMALLER, "shallow_logic": resynthesis.SHALLOWER}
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

    return frozenset(cache.get("rewrites.traits", [design, source, latency], list[Trait], find))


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

    def make() -> Rewritten:
        module = reader.elaborate(design, source, cache)
        circuit = reader.read_circuit(design, module, booth="booth_multipliers" in recipe)
        circuit, added = _transformed(circuit, Budget(design, latency), recipe, cache)
        total = {group: latency[group] + cycles for group, cycles in added.items()}
        text = write_verilog(circuit, design, reader.read_interface(design, source, module))
        return Rewritten(_header(design, recipe, total), text, total, recipe)

    return cache.get("rewrites.rewrite", [design, source, latency, recipe], Rewritten, make)


def _transformed(
    circuit: Circuit, budget: Budget, recipe: Recipe, cache: Cache
) -> tuple[Circuit, Latency]:
    def chosen(settings: Mapping[str, T], default: T) -> T:
        return next((settings[name] for name in recipe if name in settings), default)

    added: Latency = budget.most(chosen(_LATENCY_SHARE, 0.0))
    staged = any(added.values())
    reset_pipelined = staged and _pipelines_reset(circuit, budget, "pipeline_reset" in recipe)
    if reset_pipelined:
        circuit = resets.pipeline_reset(circuit)
    if "merge_sums" in recipe:
        circuit = merge_sums(circuit)
    if (segment_bits := chosen(_SEGMENT_BITS, -1)) >= 0:
        circuit = restructure_accumulators(circuit, segment_bits or None)
    if "flatten_muxes" in recipe:
        circuit = flatten_selects(circuit)
    circuit = to_gates(
        circuit,
        chosen(_ADDERS, "sklansky"),
        balance="balance_trees" in recipe,
        loops_last="feedback_last" in recipe,
    )
    circuit = merge_registers(circuit)
    if script := chosen(_SCRIPTS, ""):
        circuit = resynthesis.resynthesise(circuit, script, cache)
    derating = chosen(_DERATING, 0.0)
    max_fanout = chosen(_MAX_FANOUT, 0)
    if staged or derating:
        staging = Staging(
            added, bool(derating), reset_pipelined, derating or 1.0, max_fanout or None
        )
        circuit, added = retime(circuit, budget, staging)
    if max_fanout:
        circuit = copy_registers(circuit, max_fanout)
    return circuit.rebuilt(), added


def _pipelines_reset(circuit: Circuit, budget: Budget, asked: bool) -> bool:
    """Resetting the added stages would be wrong for whatever keeps working through a reset."""
    if not resets.has_resets(circuit):
        return False
    return asked or resets.has_mixed_resets(circuit) or resets.has_feedthrough(circuit)


def _header(design: Design, recipe: Recipe, latency: Latency) -> str:
    cycles = ", ".join(f"{count} for {group}" for group, count in latency.items())
    lines = [
        f"{design.top}, rewritten by evoharness. Moves:",
        *(line for move in describe(recipe) for line in textwrap.wrap(f"- {move}.", 96)),
        f"Cycles of latency added: {cycles}.",
    ]
    return "".join(f"// {line}\n" for line in lines)
