"""Makes a design from its start and a recipe: the passes, in their order."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes import resets
from evoharness.eda_flow.rewrites.passes.accumulators import restructure_accumulators
from evoharness.eda_flow.rewrites.passes.gates import to_gates
from evoharness.eda_flow.rewrites.passes.move import Move, Request, Trait
from evoharness.eda_flow.rewrites.passes.muxes import flatten_muxes
from evoharness.eda_flow.rewrites.passes.registers import copy_registers
from evoharness.eda_flow.rewrites.passes.resynthesis import resynthesise
from evoharness.eda_flow.rewrites.passes.retiming import LATENCY_SHARE, retime
from evoharness.eda_flow.rewrites.passes.sums import merge_sums
from evoharness.eda_flow.rewrites.reader import lower_to_words, read_circuit
from evoharness.eda_flow.rewrites.recipes import MOVES, Recipe, recipe_of
from evoharness.eda_flow.rewrites.simulation import loses_known_outputs
from evoharness.eda_flow.rewrites.traits import find_traits
from evoharness.eda_flow.rewrites.verilog import write_verilog


@dataclass(frozen=True)
class Rewritten:
    header: str
    """A comment with the moves made and the latency added."""
    module: str
    latency: dict[str, int]
    """Over the baseline, so with what the start had already added."""
    moves: Recipe
    certificate: str = ""

    @property
    def source(self) -> str:
        return self.header + self.module


def traits_of(design: Design, source: str, latency: Latency, cache: Cache) -> frozenset[Trait]:
    """Raises `NotApplicable` for a source that the rewriter cannot model."""

    def find() -> list[Trait]:
        _, module = lower_to_words(design, source, cache)
        return find_traits(module, Headroom(design, latency))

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
    design: Design, source: str, latency: Latency, moves: Sequence[str], cache: Cache
) -> Rewritten:
    """`source` after `moves` and their companions. Raises `NotApplicable`."""
    recipe = recipe_of(moves, traits_of(design, source, latency, cache))

    def make() -> Rewritten | str:
        original, module = lower_to_words(design, source, cache)
        chosen = {move.slot: move for move in MOVES if move.name in recipe}
        circuit = read_circuit(design, module, booth="multiplier" in chosen)
        if "stages" in chosen and resets.must_pipeline_reset(circuit):
            chosen["reset"] = resets.PIPELINE_RESET
        try:
            circuit = run_passes(circuit, Request(chosen, Headroom(design, latency), cache))
        except NotApplicable as reason:
            return str(reason)
        total = {group: n + circuit.added_latency.get(group, 0) for group, n in latency.items()}
        text = write_verilog(circuit, design, original)
        return Rewritten(_header(design, chosen.values(), total), text, total, recipe)

    outcome = cast(type[Rewritten | str], Rewritten | str)
    made = cache.get("rewrites.rewrite", [design.contract, source, latency, recipe], outcome, make)
    if isinstance(made, str):
        raise NotApplicable(made)
    return made


def run_passes(circuit: Circuit, request: Request) -> Circuit:
    moves, meets_unknowns = request.moves, resets.reads_unreset_registers(circuit)
    if "reset" in moves:
        circuit = resets.pipeline_reset(circuit)
    plain = to_gates(circuit, replace(request, moves={})) if meets_unknowns else None
    if "sums" in moves:
        circuit = merge_sums(circuit, spare_loops="stages" in moves and "accumulators" not in moves)
    if "accumulators" in moves:
        circuit = restructure_accumulators(circuit, moves["accumulators"])
    if "muxes" in moves:
        circuit = flatten_muxes(circuit)
    circuit = to_gates(circuit, request)
    if plain and loses_known_outputs(plain, circuit, request.headroom.design.reset, request.cache):
        raise NotApplicable("the X of a register with no reset would reach an output")
    if "collapse" in moves:
        circuit = resynthesise(circuit, moves["collapse"], request)
    # Stages come first: ABC takes every register for early, and would lengthen loops.
    if "stages" in moves:
        circuit = retime(circuit, request, LATENCY_SHARE[moves["stages"]])
    if "abc" in moves:
        circuit = resynthesise(circuit, moves["abc"], request)
    # Adding stages has moved the registers already, but ABC may have changed the logic since.
    if "retiming" in moves and ("abc" in moves or "stages" not in moves):
        circuit = retime(circuit, request)
    if "fanout" in moves:
        circuit = copy_registers(circuit)
    return circuit


def _header(design: Design, moves: Iterable[Move], latency: Latency) -> str:
    lines = [f"{design.top}, rewritten by evoharness. Moves:"]
    for move in moves:
        lines += textwrap.wrap(f"- {move.name}: {move.description}.", 96, subsequent_indent="  ")
    cycles = ", ".join(f"{count} for {group}" for group, count in latency.items())
    return "".join(f"// {line}\n" for line in [*lines, f"Cycles of latency added: {cycles}."])
