"""Each move, on a design that wants it: the result is right, and better in the way it promises."""

from typing import NamedTuple

import pytest

from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import GATE_DELAY_PS, Op
from evoharness.eda_flow.rewrites.driver import run_passes
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes.gates import looping_nodes
from evoharness.eda_flow.rewrites.passes.move import Request
from evoharness.eda_flow.rewrites.reader import lower_to_words, read_circuit
from evoharness.eda_flow.rewrites.recipes import MOVES
from tests.rewriter.small import ASYNC, checked, design_of


def registered(expression, width=8):
    return (
        f"reg [{width - 1}:0] q; {ASYNC} q <= 0; else q <= {expression};"
        f"assign y = q[7:0] ^ q[{width - 1} -: 4];"
    )


def gates(circuit):
    return sum(circuit.ops[node] in GATE_DELAY_PS for node in circuit.live())


def delay(circuit):
    return max(circuit.rebuilt().arrival_ps)


def delay_into_registers(circuit):
    circuit = circuit.rebuilt()
    return max(circuit.arrival(register.d) for register in circuit.registers.values())


def loop_delay(circuit):
    looping, arrival_ps = looping_nodes(circuit), {}
    for node in sorted(looping):
        latest = max((arrival_ps.get(arg >> 1, 0) for arg in circuit.operands[node]), default=0)
        arrival_ps[node] = latest + GATE_DELAY_PS.get(circuit.ops[node], 0)
    return max(arrival_ps.values())


def reset_pins(circuit):
    return sum(register.reset is not None for register in circuit.registers.values())


def full_adders(circuit):
    return sum(circuit.ops[node] is Op.MAJORITY for node in circuit.live())


def register_fanout(circuit):
    readers = circuit.readers()
    return max(len(readers[node]) for node in circuit.registers)


def delay_outside_loops(circuit):
    circuit = circuit.rebuilt()
    looping = looping_nodes(circuit)
    return max(circuit.arrival(r.d) for node, r in circuit.registers.items() if node not in looping)


WIDE_SUM = registered("{a, b} + {b ^ a, ~a}", 16)
PRODUCTS = registered("(a * b ^ a) * b")
ACCUMULATOR = registered("go ? q + a * b : q", 16)
TOTAL = registered("q + {a, b}", 16)
PARITY = " ^ ".join(f"(a[{i}] & b[{i}])" for i in range(8))
PRIORITY = "".join(f"a[{i}] ? b ^ {37 * i}: " for i in range(7)) + "b"
CARRY_CHAIN = "".join(f"a[{i}] & b[{i}] | (a[{i}] | b[{i}]) & (" for i in range(8)) + "go" + ")" * 8
STAGED = ("all_stages", "retime")


class Case(NamedTuple):
    body: str
    lowers: object
    instead_of: tuple = ()
    """The move does better than these."""
    beside: tuple = ()
    """Moves that both sides make."""


CASES = {
    "clean_up": Case(registered("a & b | a & ~b | b & ~a"), gates),
    "brent_kung_adders": Case(WIDE_SUM, gates, ("sklansky_adders",)),
    "pipeline_reset": Case(PRODUCTS, reset_pins, beside=STAGED),
    "merge_sums": Case(registered("a + b + (a ^ b) + (a & b) + go"), delay),
    "merge_shared_sums": Case(
        "wire [7:0] t = a + b + go, u = go ? t + a : b; assign y = (u + (a ^ b)) ^ t;",
        delay,
        ("merge_sums",),
    ),
    "carry_free_equality": Case(registered("{a, b} - {b, ~a} == {q, ~q} ? a : b"), delay),
    "timed_adders": Case(registered("a * b", 16), delay, ("sklansky_adders",)),
    "retime_halfway": Case(PRODUCTS, delay),
    "balance_trees": Case(registered(PARITY), delay),
    "flatten_muxes": Case(registered(PRIORITY), delay, beside=("balance_trees",)),
    "kogge_stone_adders": Case(WIDE_SUM, delay, ("brent_kung_adders",)),
    "sklansky_adders": Case(WIDE_SUM, gates, ("kogge_stone_adders",)),
    "shallow_logic": Case(registered(CARRY_CHAIN), delay),
    "collapse_logic": Case("assign y = (a * 8'd201 ^ a) * 8'd77;", delay),
    "booth_multipliers": Case(registered("{a, b} * {b, ~a}", 32), full_adders),
    "half_stages": Case(PRODUCTS, delay),
    "all_stages": Case(PRODUCTS, delay, ("half_stages",)),
    "ripple_adders": Case(WIDE_SUM, gates, ("brent_kung_adders",), STAGED),
    "retime": Case(PRODUCTS, delay),
    "retime_with_margin": Case(
        registered("(a * b ^ a) * b ^ (q * q >> 1)"),
        delay_outside_loops,
        ("retime",),
        ("all_stages",),
    ),
    "hoist_enables": Case(ACCUMULATOR, loop_delay, beside=STAGED),
    "carry_save": Case(TOTAL, delay_into_registers, ("segment_accumulators",)),
    "segment_accumulators": Case(TOTAL, delay_into_registers, ("hoist_enables",)),
    "feedback_last": Case(
        registered("(q << 1) ^ (q >> 3) ^ a ^ b ^ (a << 1) ^ (b >> 1) ^ (a >> 2) ^ (b << 2)"),
        loop_delay,
        beside=(*STAGED, "balance_trees"),
    ),
    "copy_registers": Case(
        f"reg s; {ASYNC} s <= 0; else s <= go; assign y = (a ^ {{8{{s}}}}) * (b & {{8{{s}}}});",
        register_fanout,
    ),
}


def after(design, names, cache):
    """Just these moves, without their companions."""
    _, module = lower_to_words(design, design.baseline, cache)
    moves = {move.slot: move for move in MOVES if move.name in names}
    circuit = read_circuit(design, module, cache, moves)
    return run_passes(
        circuit,
        Request(moves, Headroom(design, {"inputs": 0}), cache),
        Certifier(design, {"inputs": 0}, []),
    )


@pytest.mark.parametrize("name", [move.name for move in MOVES])
def test_a_move_keeps_its_promise(name, cache):
    body, cost, instead_of, beside = CASES[name]
    design = design_of(body, latency=4, settle=4)
    with_it, without = (after(design, (*beside, *m), cache) for m in ([name], instead_of))
    assert cost(with_it) < cost(without)
    assert name in checked(design, [name, *beside], cache).moves
