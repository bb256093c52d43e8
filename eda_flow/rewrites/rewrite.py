"""Makes a design from its start and a recipe: the passes, in their order."""

import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.logic.certificate import Link, Step, read_certificate
from evoharness.eda_flow.logic.resets import output_responses
from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes import resets
from evoharness.eda_flow.rewrites.passes.accumulators import restructure_accumulators
from evoharness.eda_flow.rewrites.passes.flush import flush_outputs
from evoharness.eda_flow.rewrites.passes.gates import to_gates
from evoharness.eda_flow.rewrites.passes.move import Move, Request, Trait
from evoharness.eda_flow.rewrites.passes.muxes import flatten_muxes
from evoharness.eda_flow.rewrites.passes.registers import copy_registers, merge_registers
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
    certificate: str

    @property
    def source(self) -> str:
        return self.header + self.module


def traits_of(design: Design, source: str, latency: Latency, cache: Cache) -> frozenset[Trait]:
    """Raises `NotApplicable` for a source that the rewriter cannot model."""

    def find() -> list[Trait]:
        _, module = lower_to_words(design, source, cache)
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
    """`source` after `moves` and their companions. Raises `NotApplicable`.

    `certificate` is that of `source`, if it has one.
    """
    recipe = recipe_of(moves, traits_of(design, source, latency, cache))

    def make() -> Rewritten | str:
        original, module = lower_to_words(design, source, cache)
        chosen = {move.slot: move for move in MOVES if move.name in recipe}
        circuit = read_circuit(design, module, cache, booth="multiplier" in chosen)
        if "stages" in chosen and resets.must_pipeline_reset(circuit):
            chosen["reset"] = resets.PIPELINE_RESET
        certifier = Certifier(design, latency, _steps_to(design, source, latency, certificate))
        try:
            request = Request(chosen, Headroom(design, latency), cache)
            circuit = run_passes(circuit, request, certifier)
        except NotApplicable as reason:
            return str(reason)
        total = {group: n + circuit.added_latency.get(group, 0) for group, n in latency.items()}
        text, names = write_verilog(circuit, design, original, cache)
        proof = certifier.finish("write", circuit, names, retimed="fanout" in chosen)
        return Rewritten(_header(design, chosen.values(), total), text, total, recipe, proof)

    outcome = cast(type[Rewritten | str], Rewritten | str)
    key = [design.contract, source, latency, recipe, certificate]
    made = cache.get("rewrites.rewrite", key, outcome, make)
    if isinstance(made, str):
        raise NotApplicable(made)
    return made


def run_passes(circuit: Circuit, request: Request, certifier: Certifier) -> Circuit:
    """The certificate's last step, from the last circuit recorded, is left to the caller."""
    moves, design, record = request.moves, request.headroom.design, certifier.record
    meets_unknowns = resets.reads_unreset_registers(circuit)
    record("read", circuit)
    start = certifier.machine
    if "reset" in moves and design.reset:
        record(moves["reset"].name, circuit := resets.pipeline_reset(circuit, design.reset))
        circuit = circuit.rebuilt()
    plain = (
        merge_registers(to_gates(circuit, replace(request, moves={}))) if meets_unknowns else None
    )
    if "sums" in moves:
        spare_loops = "stages" in moves and "accumulators" not in moves
        record(moves["sums"].name, circuit := merge_sums(circuit, spare_loops=spare_loops))
    if move := moves.get("accumulators"):
        record(move.name, circuit := restructure_accumulators(circuit, move))
    if "muxes" in moves:
        circuit = flatten_muxes(circuit)
    record("gates", circuit := to_gates(circuit, request))
    circuit = merge_registers(circuit)
    if plain and loses_known_outputs(plain, circuit, design.reset, request.cache):
        raise NotApplicable("the X of a register with no reset would reach an output")
    if move := moves.get("collapse"):
        record(move.name, circuit := resynthesise(circuit, move, request))
    # Stages come first: ABC takes every register for early, and would lengthen loops.
    if move := moves.get("stages"):
        record(move.name, circuit := retime(circuit, request, LATENCY_SHARE[move]), retimed=True)
    if move := moves.get("abc"):
        record(move.name, circuit := resynthesise(circuit, move, request))
    # Adding stages has moved the registers already, but ABC may have changed the logic since.
    if (move := moves.get("retiming")) and ("abc" in moves or "stages" not in moves):
        record(move.name, circuit := retime(circuit, request), retimed=True)
    if "stages" in moves and ("reset" in moves or not resets.has_resets(circuit)):
        latency = (
            request.headroom.used[design.main_group] + circuit.added_latency[design.main_group]
        )
        responses = output_responses(start, request.cache)
        if (flushed := flush_outputs(circuit, design, responses, latency)) is not circuit:
            record("flush", circuit := flushed, retimed=True)
    if "fanout" in moves:
        circuit = copy_registers(circuit)
    return circuit


def _steps_to(design: Design, source: str, latency: Latency, certificate: str) -> list[Link]:
    """From the baseline to a start. With no certificate, the gate guesses that step."""
    if screen(source, synthesis=True).split() == screen(design.baseline, synthesis=True).split():
        return []
    with suppress(ValueError):
        *earlier, last = read_certificate(certificate)
        return [*earlier, Link.of(last.move, last.latency, replace(last.unpack(), source=source))]
    return [Link.of("start", latency, Step(source=source))]


def _header(design: Design, moves: Iterable[Move], latency: Latency) -> str:
    lines = [f"{design.top}, rewritten by evoharness. Moves:"]
    for move in moves:
        lines += textwrap.wrap(f"- {move.name}: {move.description}.", 96, subsequent_indent="  ")
    cycles = ", ".join(f"{count} for {group}" for group, count in latency.items())
    return "".join(f"// {line}\n" for line in [*lines, f"Cycles of latency added: {cycles}."])
