"""Small functions given as truth tables: the output for each row, with the last input fastest."""

import functools
import itertools

from evoharness.eda_flow.logic.aig import Aig, Function

MOST_INPUTS = 6


def inputs_of(table: str) -> int:
    return len(table).bit_length() - 1


@functools.cache
def primes(table: str, value: str) -> tuple[str, ...]:
    """The largest cubes, such as `1-0`, on which the function has that value."""

    def holds(cube: str) -> bool:
        rows = itertools.product(*("01" if pin == "-" else pin for pin in cube))
        return all(table[int("".join(row), 2)] == value for row in rows)

    cubes = map("".join, itertools.product("10-", repeat=inputs_of(table)))
    implicants = dict.fromkeys(filter(holds, cubes))
    return tuple(
        cube
        for cube in implicants
        if not any(
            pin != "-" and f"{cube[:i]}-{cube[i + 1 :]}" in implicants for i, pin in enumerate(cube)
        )
    )


def cover(table: str) -> tuple[tuple[str, ...], bool]:
    """The primes of the value that needs the fewest literals, and whether that value is 0."""
    options = [(primes(table, "1"), False), (primes(table, "0"), True)]
    return min(options, key=lambda option: sum(len(c) - c.count("-") for c in option[0]))


@functools.cache
def function_of(table: str) -> Function:
    """With every prime, so that its output is X only if some value of the X inputs changes it."""
    if table in ("0110", "1001"):
        return lambda aig, a, b: aig.xor(a, b) ^ int(table[0])
    cubes, inverted = cover(table)
    terms = [[(i, pin == "0") for i, pin in enumerate(cube) if pin != "-"] for cube in cubes]

    def build(aig: Aig, *operands: int) -> int:
        products = [aig.all_of([operands[i] ^ flip for i, flip in term]) for term in terms]
        return aig.any_of(products) ^ inverted

    return build
