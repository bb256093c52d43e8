"""Joins chains of additions into single sums, which need one carry-propagating adder each."""

from collections import defaultdict

from evoharness.eda_flow.logic.aig import FALSE
from evoharness.eda_flow.logic.linear import Linear, terms_of
from evoharness.eda_flow.rewrites.circuit import Circuit, Op, Word
from evoharness.eda_flow.rewrites.passes.gates import looping_nodes
from evoharness.eda_flow.rewrites.passes.move import Move, Trait

MERGE_SUMS = Move(
    "merge_sums",
    "logic_restructure",
    "Turn chains of additions and products into one compressor tree and one adder",
    "sums",
    needs=(Trait.CHAINED_SUMS,),
    cures=("arithmetic", "deep"),
    brings=("balance_trees",),
)
MERGE_SHARED_SUMS = Move(
    "merge_shared_sums",
    "logic_restructure",
    "Also merge a sum that has other readers, or that reaches the next through a multiplexer",
    "sums",
    needs=(Trait.SHARED_SUMS,),
    cures=("arithmetic", "deep"),
    brings=("balance_trees",),
)
_MOST_COPIED_TERMS = 12
"""For each bit of a sum. One with more, such as a wide product, would be too large to repeat."""


def merge_sums(circuit: Circuit, *, spare_loops: bool = False, shared: bool = False) -> Circuit:
    """Fold each sum into the one sum that reads it, or if `shared` into all that do.

    With `spare_loops` none is drawn into a feedback loop, where a stage could no longer cut it.
    """
    circuit = _unconditional(circuit)
    looping = looping_nodes(circuit) if spare_loops else set()
    readers = circuit.readers()
    private: set[int] = set()

    def rule(new: Circuit, node: int, args: Word) -> Word | None:
        if node not in circuit.sums:
            return None
        total = circuit.sums[node].over(args)
        used = 1 + max(circuit.columns[bit] for bit in readers[node])
        if used < circuit.sums[node].bits:
            total = Linear.of(total.terms, used)
        if shared:
            total = _selected_first(new, total)
        inner = {found[0] for signal in total.signals if (found := new.sum_of(signal))}
        for candidate in sorted(inner & private):
            total = _inlined(new, total, candidate)
        word = new.sum(total)
        reader, *others = set().union(*(readers[bit] for bit in readers[node]))
        is_small = len(total.signals) <= _MOST_COPIED_TERMS * total.bits
        if (not others or (shared and is_small)) and (node in looping or reader not in looping):
            private.update(found[0] for signal in word if (found := new.sum_of(signal)))
        return word

    return circuit.rebuilt(rule)


def _selected_first(circuit: Circuit, total: Linear) -> Linear:
    """`(c ? x + y : z) + w` as `(c ? x : z) + (c ? y : 0) + w`, where the value stays the same."""
    words = defaultdict[tuple[int, int], dict[int, int]](dict)
    for signal in total.signals:
        for select, value in zip(*circuit.choices(signal), strict=True):
            if bit := circuit.sum_of(value):
                words[select, bit[0]][signal] = value
    for (select, node), values in words.items():
        weights = dict(total.terms)
        if not weights.keys() >= values.keys():
            continue
        chosen = Linear.of(
            [(value, weights[signal]) for signal, value in values.items()], total.width
        )
        if (inlined := _inlined(circuit, chosen, node)) == chosen or len(
            inlined.signals
        ) > _MOST_COPIED_TERMS * len(values):
            continue
        # One bit of each column shares the multiplexer with the other choices.
        terms, rest = [term for term in total.terms if term[0] not in values], inlined.terms
        for signal in values:
            same = next((term for term in rest if term[1] == weights[signal]), None)
            rest = [term for term in rest if term is not same]
            selects, options = circuit.choices(signal)
            others = [
                (same[0] if same else FALSE) if s == select else v
                for s, v in zip(selects, options, strict=True)
            ]
            terms.append((circuit.select(selects, others), weights[signal]))
        total = Linear.of(terms + [(circuit.and_(select, s), w) for s, w in rest], total.width)
    return total


def _inlined(circuit: Circuit, outer: Linear, node: int) -> Linear:
    """`outer` with an inner sum's terms in place of its bits, if the value stays the same."""
    inner = circuit.sums[node]
    bits = circuit.sum(inner)[: inner.bits]
    scale = dict(outer.terms).get(bits[0], 0)
    wraps = inner.exact_bits > inner.width
    if wraps and (scale << inner.width) % (1 << outer.width):
        return outer
    rest = Linear.of(outer.terms + terms_of(bits, -scale, signed=inner.signed), outer.width)
    if not set(bits).isdisjoint(rest.signals):
        return outer
    return Linear.of(rest.terms + [(s, scale * w) for s, w in inner.terms], outer.width)


def _unconditional(circuit: Circuit) -> Circuit:
    """Turn `c ? x + y : x` into `x + (c ? y : 0)`, so that such a chain can merge too."""
    readers = circuit.readers()
    found: defaultdict[tuple[int, int], list[tuple[int, int, int]]] = defaultdict(list)
    for node in circuit.live():
        selects, values = circuit.choices(2 * node)
        if circuit.ops[node] is Op.SELECT and len(selects) == 2:
            for select, value, other in zip(selects, values, values[::-1], strict=True):
                if (bit := circuit.sum_of(value)) and len(readers[value >> 1]) == 1:
                    found[bit[0], select].append((bit[1], node, other))
    replaced: dict[int, int] = {}
    for (total, select), bits in found.items():
        indices, nodes, base = zip(*sorted(bits), strict=True)
        # A register's own enable is better left after the sum.
        if indices != tuple(range(len(readers[total]))) or base[0] >> 1 in circuit.registers:
            continue
        added = Linear.of(circuit.sums[total].terms + terms_of(base, -1), len(base))
        if max(base) > 1 and {signal & ~1 for signal in base}.isdisjoint(added.signals):
            gated = [(circuit.and_(select, s), w) for s, w in added.terms]
            word = circuit.sum(Linear.of(terms_of(base) + gated, len(base)))
            replaced.update(zip(nodes, word, strict=True))
    return circuit.rebuilt(replaced=replaced)
