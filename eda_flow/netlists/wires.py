"""Estimates a wire's capacitance from where its pins are."""

import math
from collections.abc import Sequence

from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.technology.technology import Technology

Point = tuple[float, float]


def wire_ff(pins: Sequence[Point], technology: Technology) -> float:
    """Pins that are all at one point are not placed, and their number is all there is to go by."""
    if pins.count(pins[0]) == len(pins):
        return technology.wire_ff_per_reader * (len(pins) - 1)
    xs, ys = zip(*pins, strict=True)
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    # Chung and Hwang's estimate of a Steiner tree, which passes the half perimeter from four pins.
    steiner_um = (0.76 * math.sqrt(len(pins)) + 0.71) * math.sqrt(width * height)
    return technology.wire_ff_per_um * max(width + height, steiner_um if len(pins) > 3 else 0)


def wire_loads_ff(
    netlist: Netlist, centres: Sequence[Point], technology: Technology
) -> dict[int, float]:
    return {
        net: wire_ff([centres[gate] for gate in gates], technology)
        for net, gates in gates_on_nets(netlist).items()
    }


def gates_on_nets(netlist: Netlist) -> dict[int, list[int]]:
    """The nets that join two gates or more. An input port's is ideal, and left out."""
    gates = {net: [index] for index, gate in enumerate(netlist.gates) for net in gate.outputs}
    for index, gate in enumerate(netlist.gates):
        for net in gate.inputs:
            if net in gates:
                gates[net].append(index)
    return {net: joined for net, joined in gates.items() if len(joined) > 1}
