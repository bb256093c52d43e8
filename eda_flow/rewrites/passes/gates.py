"""Turns sums and multiplexers into gates, each shaped by when its inputs arrive."""

from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.logic.cycles import on_cycles
from evoharness.eda_flow.rewrites.circuit import Circuit, Op, Word
from evoharness.eda_flow.rewrites.passes.adders import (
    KOGGE_STONE_ADDERS,
    SKLANSKY_ADDERS,
    build_sum,
)
from evoharness.eda_flow.rewrites.passes.move import PIPELINED, Move, Request, Trait

_MAX_LEAVES = 256
_LOOP_ARRIVAL_PS = 400
"""Later than most logic, so that a loop's own state enters each tree at its last gates."""

BALANCE_TREES = Move(
    "balance_trees",
    "logic_restructure",
    "Turn chains of AND, OR and XOR into trees, the latest input last",
    "trees",
    cures=("deep",),
)
FEEDBACK_LAST = Move(
    "feedback_last",
    "loop_restructure",
    "Feed a loop's own state into its trees last, so that the rest can go to earlier stages",
    "feedback",
    needs=(Trait.OTHER_LOOPS, Trait.LATENCY),
    cures=("loop",),
    brings=PIPELINED,
)


def to_gates(circuit: Circuit, request: Request) -> Circuit:
    """The result has the equation of each sum's last adder, and gates that nothing reads."""
    # Kogge-Stone is the fastest in one piece, but has the most signals for a stage to cut.
    usual = SKLANSKY_ADDERS if "stages" in request.moves else KOGGE_STONE_ADDERS
    adder, balance = request.moves.get("adder", usual), "trees" in request.moves
    late = looping_nodes(circuit) if "feedback" in request.moves else set()
    leaves: dict[int, frozenset[int]] = {}

    def rule(new: Circuit, node: int, args: Word) -> Word:
        op = circuit.ops[node]
        if op is Op.SUM:
            return build_sum(new, circuit.sums[node].over(args), adder)
        (signal,) = (_select(new, args),) if op is Op.SELECT else circuit.copy(new, node, args)
        if op is Op.REGISTER and node in late:
            new.arrival_ps[signal >> 1] = _LOOP_ARRIVAL_PS
        return (_balanced(new, signal, leaves) if balance else signal,)

    return circuit.rebuilt(rule)


def looping_nodes(circuit: Circuit) -> set[int]:
    """The nodes that lie on a feedback loop."""
    edges = [(arg >> 1, node) for node in circuit.live() for arg in circuit.fanins(node)]
    return on_cycles(len(circuit), edges)


def _select(circuit: Circuit, args: Word) -> int:
    selects, values = args[: len(args) // 2], args[len(args) // 2 :]
    if len(selects) == 2:
        first, second = selects
        return circuit.mux(min(first, second ^ 1, key=circuit.arrival), *values)
    selects_of: dict[int, list[int]] = {value: [] for value in values}
    for select, value in zip(selects, values, strict=True):
        selects_of[value].append(select)
    return circuit.any_of(circuit.and_(circuit.any_of(s), v) for v, s in selects_of.items() if v)


def _balanced(circuit: Circuit, signal: int, leaves: dict[int, frozenset[int]]) -> int:
    """A chain of ANDs or XORs as a tree, if that is sooner. Repeats in an XOR chain cancel."""
    op, args = circuit.ops[signal >> 1], circuit.operands[signal >> 1]
    if op not in (Op.AND, Op.XOR):
        return signal
    left, right = (
        leaves[arg] if arg in leaves and circuit.ops[arg >> 1] is op else frozenset([arg])
        for arg in args
    )
    joined = left | right if op is Op.AND else left ^ right
    if len(joined) > _MAX_LEAVES:
        return signal
    gate, empty = (circuit.and_, TRUE) if op is Op.AND else (circuit.xor, FALSE)
    best = min(signal & ~1, circuit.tree(gate, joined, empty), key=circuit.arrival)
    if circuit.ops[best >> 1] is op and not best & 1:
        leaves.setdefault(best, joined)
    return best ^ (signal & 1)
