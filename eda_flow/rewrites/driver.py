"""Runs the passes on a circuit, in their order."""

from dataclasses import replace

from evoharness.eda_flow.logic.resets import output_responses
from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.passes import resets
from evoharness.eda_flow.rewrites.passes.accumulators import restructure_accumulators
from evoharness.eda_flow.rewrites.passes.flush import flush_outputs
from evoharness.eda_flow.rewrites.passes.gates import to_gates
from evoharness.eda_flow.rewrites.passes.move import Request
from evoharness.eda_flow.rewrites.passes.muxes import flatten_muxes
from evoharness.eda_flow.rewrites.passes.registers import copy_registers, merge_registers
from evoharness.eda_flow.rewrites.passes.resynthesis import resynthesise
from evoharness.eda_flow.rewrites.passes.retiming import LATENCY_SHARE, retime
from evoharness.eda_flow.rewrites.passes.sums import MERGE_SHARED_SUMS, merge_sums
from evoharness.eda_flow.rewrites.simulation import loses_known_outputs, resets_of


def run_passes(circuit: Circuit, request: Request, certifier: Certifier) -> Circuit:
    """The certificate's last step, from the last circuit recorded, is left to the caller."""
    moves, design, record = request.moves, request.headroom.design, certifier.record
    meets_unknowns = resets.reads_unreset_registers(circuit)
    record("read", circuit)
    start = certifier.last
    if "reset" in moves and design.reset:
        record(moves["reset"].name, circuit := resets.pipeline_reset(circuit, design.reset))
        circuit = circuit.rebuilt()
    plain = (
        merge_registers(to_gates(circuit, replace(request, moves={}))) if meets_unknowns else None
    )
    if "sums" in moves:
        spare_loops = "stages" in moves and "accumulators" not in moves
        circuit = merge_sums(
            circuit, spare_loops=spare_loops, shared=moves["sums"] == MERGE_SHARED_SUMS
        )
        record(moves["sums"].name, circuit)
    if move := moves.get("accumulators"):
        record(move.name, circuit := restructure_accumulators(circuit, move))
    if "muxes" in moves:
        circuit = flatten_muxes(circuit)
    record("gates", circuit := to_gates(circuit, request))
    circuit = merge_registers(circuit)
    if plain and loses_known_outputs(plain, circuit, resets_of(design), request.cache):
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
        circuit.relations = certifier.after_retiming(circuit)
    return circuit
