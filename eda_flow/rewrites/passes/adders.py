"""Builds a sum from gates: a tree of full adders down to two rows, then a prefix adder."""

import heapq

from evoharness.eda_flow.logic.aig import FALSE, Equation
from evoharness.eda_flow.logic.linear import Linear
from evoharness.eda_flow.rewrites.circuit import Circuit, Word
from evoharness.eda_flow.rewrites.passes.move import PIPELINED, Move, Trait

_PREFIX_PS = 34

BRENT_KUNG_ADDERS = Move(
    "brent_kung_adders",
    "micro_optimization",
    "Build adders with the fewest prefix gates, for shorter wires",
    "adder",
    needs=(Trait.ADDERS,),
    long_shot=True,
)
KOGGE_STONE_ADDERS = Move(
    "kogge_stone_adders",
    "logic_restructure",
    "Build adders with the least depth and fanout",
    "adder",
    needs=(Trait.ADDERS,),
    cures=("arithmetic",),
    long_shot=True,
)
SKLANSKY_ADDERS = Move(
    "sklansky_adders",
    "logic_restructure",
    "Build adders with the least depth from fewer gates, at a higher fanout",
    "adder",
    needs=(Trait.ADDERS,),
    long_shot=True,
)
TIMED_ADDERS = Move(
    "timed_adders",
    "logic_restructure",
    "Shape each adder's prefix tree by when its columns arrive",
    "adder",
    needs=(Trait.ADDERS,),
    cures=("arithmetic",),
)
RIPPLE_ADDERS = Move(
    "ripple_adders",
    "pipeline_register",
    "Build ripple-carry adders and cut them with stages, so that each bit runs a little later",
    "adder",
    needs=(Trait.ADDERS, Trait.LATENCY),
    brings=PIPELINED,
    long_shot=True,
)


def build_sum(circuit: Circuit, total: Linear, adder: Move) -> Word:
    if (word := total.as_word()) is not None:
        return word
    columns = _compressed(circuit, total.columns())
    half_sums = [circuit.tree(circuit.xor, column, FALSE) for column in columns]
    generate = [circuit.majority(*(*column, FALSE, FALSE, FALSE)[:3]) for column in columns]
    # An OR passes a carry on as well as the half sum does: sooner, for one more signal.
    fastest = adder in (KOGGE_STONE_ADDERS, TIMED_ADDERS)
    propagate = [circuit.any_of(column) for column in columns] if fastest else list(half_sums)
    arrivals = list(map(max, *(map(circuit.arrival, row[:-1]) for row in (generate, propagate))))
    steps = _timed_steps(arrivals) if adder == TIMED_ADDERS else _prefix_steps(adder, len(arrivals))
    for high, low in steps:
        generate[high] = circuit.or_(generate[high], circuit.and_(propagate[high], generate[low]))
        propagate[high] = circuit.and_(propagate[high], propagate[low])
    bits = tuple(map(circuit.xor, half_sums, (FALSE, *generate)))
    rows = tuple((signal, 1 << i) for i, column in enumerate(columns) for signal in column)
    circuit.equations.append(Equation(bits, rows))
    return total.extended(bits)


def _compressed(circuit: Circuit, columns: list[list[int]]) -> list[list[int]]:
    """Two bits a column, always adding the earliest. Until a carry can arise, three will do."""
    compressed: list[list[int]] = []
    carries: list[int] = []
    for column in columns:
        room = 3 if all(len(lower) < 2 for lower in compressed) else 2
        heap = sorted((circuit.arrival(signal), signal) for signal in column + carries)
        carries = []
        while len(heap) > room:
            taken = [heapq.heappop(heap)[1] for _ in range(3 if (len(heap) - room) % 2 == 0 else 2)]
            carries.append(circuit.majority(*(*taken, FALSE)[:3]))
            bit = circuit.tree(circuit.xor, taken, FALSE)
            heapq.heappush(heap, (circuit.arrival(bit), bit))
        compressed.append([signal for _, signal in heap])
    return compressed


def _timed_steps(arrivals: list[int]) -> list[tuple[int, int]]:
    """Joins the two neighbouring spans that are ready first. With equal times it is Sklansky's."""
    spans, steps = [(ps, range(i, i + 1)) for i, ps in enumerate(arrivals)], []
    while len(spans) > 1:
        at = min(range(len(spans) - 1), key=lambda i: max(spans[i][0], spans[i + 1][0]))
        (low_ps, low), (high_ps, high) = spans[at : at + 2]
        steps += [(column, low[-1]) for column in high]
        spans[at : at + 2] = [(max(low_ps, high_ps) + _PREFIX_PS, range(low.start, high.stop))]
    return steps


def _prefix_steps(adder: Move, size: int) -> list[tuple[int, int]]:
    """Which column takes in the span that ends at which, in order."""
    spans = [1 << level for level in range(max(0, size - 1).bit_length())]
    if adder == RIPPLE_ADDERS:
        return [(i, i - 1) for i in range(1, size)]
    if adder == SKLANSKY_ADDERS:
        return [(i, i // span * span - 1) for span in spans for i in range(size) if i & span]
    if adder == KOGGE_STONE_ADDERS:
        return [(i, i - span) for span in spans for i in reversed(range(span, size))]
    up = [(i, i - span) for span in spans for i in range(2 * span - 1, size, 2 * span)]
    down = [(i, i - span) for span in spans[::-1] for i in range(3 * span - 1, size, 2 * span)]
    return up + down
