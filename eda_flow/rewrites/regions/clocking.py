"""Which of a region's registers may move, by its module's own text.

A patch is to hold however the module is connected. So two pins that one parent ties together are
still two clocks or two resets, and a reset value that comes through a port is no constant.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.cuts.flat import Flat
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.rewrites.cells.estimate import Pin
from evoharness.eda_flow.rewrites.regions.region import Region
from evoharness.eda_flow.rewrites.regions.slowness import Slowness

Leaves = tuple[Bit, ...]
_BUFFERS = ("$_BUF_", "$buf")


class Clocking(NamedTuple):
    clock: str = ""
    reset: str = ""
    """As the region's scope names them; empty if it has no such register."""
    readers: Mapping[Pin, list[Pin]] = {}
    """For each output that a register of that clock and reset takes, the inputs that read it."""


def clocking_of(region: Region, design: Design, slowness: Slowness) -> Clocking:
    """Of the clock and the reset that most of its registers have."""
    flat, (inputs, outputs) = region.flat, region.ports

    def named(port: str | None) -> dict[Leaves, str]:
        path, wanted = region.scope.module.path, slowness.bits(port) if port else None
        same = (name for name in reversed(region.visible) if slowness.bits(path + name) == wanted)
        found = {tuple(flat.leaves(flat.wires[n]["bits"])): region.visible[n] for n in same}
        return {leaves: name for leaves, name in found.items() if len(leaves) == 1}

    clocks = named(design.clock)
    resets = named(design.reset.name if design.reset else None) | {(): ""}
    reading = defaultdict[Bit, list[Pin]](list)
    for port, signal in inputs.items():
        for index, bit in enumerate(flat.wires[signal]["bits"]):
            reading[_source(flat, bit)].append((port, index))
    groups = defaultdict[tuple[str, str], dict[Pin, list[Pin]]](dict)
    for port, sink in outputs.items():
        for index, bit in enumerate(flat.wires[sink.name]["bits"] if sink.is_register else ()):
            found = _controls(flat, bit)
            if found and found[0] in clocks and found[1] in resets:
                groups[clocks[found[0]], resets[found[1]]][port, index] = reading[bit]

    def with_unreset(key: tuple[str, str]) -> dict[Pin, list[Pin]]:
        return groups.get((key[0], ""), {}) | groups[key]

    best = max(groups, key=lambda key: len(with_unreset(key)), default=None)
    return Clocking(*best, with_unreset(best)) if best else Clocking()


def _controls(flat: Flat, bit: Bit) -> tuple[Leaves, Leaves] | None:
    """What a register's clock and its asynchronous reset are made from, if it has no more.

    Where that is one signal, the whole design shows in which polarity, and no parent can change it.
    """
    for part in flat.parts_behind(bit):
        if part.is_register and not flat.leaves(part.inputs(("AD", "SET", "CLR", "EN"))):
            clock, reset = part.inputs(["CLK"]), part.inputs(["ARST", "ALOAD"])
            return tuple(flat.leaves(clock)), tuple(flat.leaves(reset))
    return None


def _source(flat: Flat, bit: Bit) -> Bit:
    """Behind any plain assignments."""
    while len(found := flat.drivers.get(bit, [])) == 1 and found[0][0].kind in _BUFFERS:
        part, _, index = found[0]
        bit = part.pins["A"][index]
    return bit
