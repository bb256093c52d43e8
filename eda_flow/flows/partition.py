"""Splits logic by how many cycles its paths have, so that each part is mapped for its own speed.

ABC speeds up the deepest logic that it is given, and saves area on all the rest.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evoharness.eda_flow.constraints.paths import End, PathGroups
from evoharness.eda_flow.logic.aig import FALSE, Aig
from evoharness.eda_flow.logic.walks import post_order


@dataclass(frozen=True)
class Partition:
    aig: Aig
    """It has the same variables, and then one for each signal that goes from part to part."""
    parts: list[list[int]]
    """The literals that each must compute."""
    wanted: dict[int, int]
    """The new literal for each old one that was asked for."""
    crossings: dict[int, int]
    """The literal behind each new variable."""


def partition(
    aig: Aig,
    wanted: Sequence[int],
    ends: Sequence[tuple[End, int]],
    through: Mapping[int, Sequence[int]],
    groups: PathGroups,
) -> Partition:
    """`through` gives the literals that a variable depends on, if it is the output of a cell.

    The variables must come before the gates, and be the keys of the starts.
    """
    cycles = _fewest_cycles(aig, ends, through, groups) if len(groups.cycles) > 1 else {}
    gates = sorted(node for node in cycles if aig.operands[node])
    if len({cycles[node] for node in gates}) <= 1:
        return Partition(aig, [list(wanted)], {literal: literal for literal in wanted}, {})
    crossing = dict.fromkeys(
        operand >> 1
        for node in gates
        for operand in aig.operands[node]
        if aig.operands[operand >> 1] and cycles[operand >> 1] != cycles[node]
    )
    split = Aig()
    inside = {literal >> 1: literal for literal in split.variables(len(aig.all_variables()))}
    inside[0] = FALSE
    outside = inside | dict(zip(crossing, split.variables(len(crossing)), strict=True))
    for node in gates:
        a, b = (
            (inside if cycles[n >> 1] == cycles[node] else outside)[n >> 1] ^ (n & 1)
            for n in aig.operands[node]
        )
        inside[node] = split.and_(a, b)
    parts = defaultdict(list)
    for literal in dict.fromkeys([*wanted, *(2 * node for node in crossing)]):
        parts[cycles[literal >> 1]].append(inside[literal >> 1] ^ (literal & 1))
    return Partition(
        split,
        list(parts.values()),
        {literal: inside[literal >> 1] ^ (literal & 1) for literal in wanted},
        {outside[node]: inside[node] for node in crossing},
    )


def _fewest_cycles(
    aig: Aig,
    ends: Sequence[tuple[End, int]],
    through: Mapping[int, Sequence[int]],
    groups: PathGroups,
) -> dict[int, float]:
    """Of any path through each node."""

    def reads(node: int) -> list[int]:
        return [literal >> 1 for literal in aig.operands[node] or through.get(2 * node, ())]

    order = list(post_order([literal >> 1 for _, literal in ends], reads))
    behind, ahead = defaultdict[int, int](int), defaultdict[int, int](int)
    for group, starts in enumerate(groups.starts):
        for literal in starts:
            behind[literal >> 1] |= 1 << group
    for end, literal in ends:
        ahead[literal >> 1] |= sum(
            1 << group for group, some in enumerate(groups.ends) if end in some
        )
    for node in order:
        for operand in reads(node):
            behind[node] |= behind[operand]
    for node in reversed(order):
        for operand in reads(node):
            ahead[operand] |= ahead[node]

    @functools.cache
    def fewest(starts: int, ends: int) -> float:
        rows = (row for group, row in enumerate(groups.spans) if starts >> group & 1)
        spans = (span for row in rows for group, span in enumerate(row) if ends >> group & 1)
        return min((span.cycles for span in spans if span), default=math.inf)

    return {node: fewest(behind[node], ahead[node]) for node in order}
