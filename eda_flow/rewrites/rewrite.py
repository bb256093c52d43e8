"""Makes a design from its start and a recipe: the passes, in their order."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes import (
    accumulators,
    gates,
    muxes,
    registers,
    resets,
    resynthesis,
    retiming,
    sums,
)
from evoharness.eda_flow.rewrites.passes.move import Move, Request, Trait
from evoharness.eda_flow.rewrites.passes.multipliers import BOOTH_MULTIPLIERS
from evoharness.eda_flow.rewrites.reader import lower_to_words, narrowest_operands, read_circuit
from evoharness.eda_flow.rewrites.recipes import MOVES, Recipe, recipe_of
from evoharness.eda_flow.rewrites.simulation import loses_known_outputs
from evoharness.eda_flow.rewrites.traits import find_traits
from evoharness.eda_flow.rewrites.verilog import write_verilog

_WORD_PASSES = (
    sums.merge_sums,
    accumulators.restructure_accumulators,
    muxes.flatten_muxes,
    gates.to_gates,
)
# Stages come before `resynthesise`: ABC takes every register for early, and would lengthen loops.
_GATE_PASSES = (
    resynthesis.collapse_logic,
    retiming.add_stages,
    resynthesis.resynthesise,
    retiming.retime,
    registers.copy_registers,
)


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
        _, module = lower_to_words(design, source, cache)
        circuit = read_circuit(design, module)
        product_bits = max(narrowest_operands(module), default=0)
        return list(find_traits(circuit, Headroom(design, latency), product_bits))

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
        original, module = lower_to_words(design, source, cache)
        chosen = tuple(move for move in MOVES if move.name in recipe)
        circuit = read_circuit(design, module, booth=BOOTH_MULTIPLIERS in chosen)
        request = Request(chosen, Headroom(design, latency), cache)
        if request.fills("stages") and resets.must_pipeline_reset(circuit):
            request = replace(request, moves=tuple(dict.fromkeys((*chosen, resets.PIPELINE_RESET))))
        try:
            circuit = run_passes(circuit, request)
        except NotApplicable as reason:
            return str(reason)
        total = {group: n + circuit.added_latency.get(group, 0) for group, n in latency.items()}
        text = write_verilog(circuit, design, original)
        return Rewritten(_header(design, request.moves, total), text, total, recipe)

    outcome = cast(type[Rewritten | str], Rewritten | str)
    made = cache.get("rewrites.rewrite", [design.contract, source, latency, recipe], outcome, make)
    if isinstance(made, str):
        raise NotApplicable(made)
    return made


def run_passes(circuit: Circuit, request: Request) -> Circuit:
    meets_unknowns = resets.reads_unreset_registers(circuit)
    circuit = resets.pipeline_reset(circuit, request)
    plain = gates.to_gates(circuit, replace(request, moves=())) if meets_unknowns else None
    for word_pass in _WORD_PASSES:
        circuit = word_pass(circuit, request)
    if plain and loses_known_outputs(plain, circuit, request.headroom.design.reset, request.cache):
        raise NotApplicable("the X of a register with no reset would reach an output")
    for gate_pass in _GATE_PASSES:
        circuit = gate_pass(circuit, request)
    return circuit


def _header(design: Design, moves: Sequence[Move], latency: Latency) -> str:
    lines = [f"{design.top}, rewritten by evoharness. Moves:"]
    for move in moves:
        lines += textwrap.wrap(f"- {move.name}: {move.description}.", 96, subsequent_indent="  ")
    cycles = ", ".join(f"{count} for {group}" for group, count in latency.items())
    return "".join(f"// {line}\n" for line in [*lines, f"Cycles of latency added: {cycles}."])
