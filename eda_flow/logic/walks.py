"""Walks over any graph of logic, without recursion, since logic can be very deep."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

N = TypeVar("N")


class CombinationalLoop(Exception):
    """Its arguments are the nodes on the loop."""


def cone(
    roots: Iterable[N], operands: Callable[[N], Iterable[N]], seen: set[N] | None = None
) -> list[N]:
    """The roots and all that they depend on, depth first. `seen` is left out, and gets them."""
    seen = set() if seen is None else seen
    nodes, stack = [], list(roots)
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            nodes.append(node)
            stack += operands(node)
    return nodes


def post_order(roots: Iterable[N], operands: Callable[[N], Iterable[N]]) -> Iterator[N]:
    """Each node once, after its operands. A list of roots may grow during the walk."""
    finished: set[N] = set()
    for root in roots:
        path = {} if root in finished else {root: iter(operands(root))}
        while path:
            node, unvisited = next(reversed(path.items()))
            for operand in unvisited:
                if operand in path:
                    raise CombinationalLoop(*list(path)[list(path).index(operand) :])
                if operand not in finished:
                    path[operand] = iter(operands(operand))
                    break
            else:
                path.popitem()
                finished.add(node)
                yield node
