"""Writes binary AIGER, the only form of an and-inverter graph that ABC reads."""

from __future__ import annotations

from collections.abc import Collection, Sequence


def binary_aiger(
    inputs: int,
    next_state: Sequence[int],
    outputs: Sequence[int],
    gates: Collection[tuple[int, int]],
) -> bytes:
    """Nodes are numbered from false: the inputs, the registers, which start at 0, and the gates."""
    first_gate = 1 + inputs + len(next_state)
    sizes = (first_gate - 1 + len(gates), inputs, len(next_state), len(outputs), len(gates))
    lines = [f"aig {' '.join(map(str, sizes))}", *map(str, (*next_state, *outputs)), ""]
    data = bytearray("\n".join(lines), "ascii")
    for node, operands in enumerate(gates, first_gate):
        for gap in (2 * node - max(operands), max(operands) - min(operands)):
            while gap > 127:
                data.append(128 + gap % 128)
                gap //= 128
            data.append(gap)
    return bytes(data)
