"""Gives each output bit that can be released (Z) a second signal, which says when it is."""

from collections import defaultdict
from dataclasses import replace

from evoharness.eda_flow.frontend.module import Cell, Module
from evoharness.eda_flow.frontend.ports import Bit, Port, bits_of
from evoharness.eda_flow.logic.walks import cone

RELEASED = "released bits"
"""The name of the added port, which no real port can have."""

_MULTIPLEXERS = ("$_MUX_", "$mux", "$pmux")


def with_release_flags(module: Module) -> tuple[Module, list[int]]:
    """The module with one more output port, and the output bit that each bit of that is for.

    A Z passes through multiplexers and registers, so those get copies that carry the flag. An
    output bit with no driver is always released.
    """
    outputs = bits_of(module.ports, "output")
    driven = {"0", "1", "x", *bits_of(module.ports, "input")}
    passes_to = defaultdict[Bit, list[Bit]](list)
    for cell in module.cells:
        driven.update(cell.result)
        for pin in _data_pins(cell):
            for index, bit in enumerate(cell.pins[pin]):
                passes_to[bit].append(cell.result[index % len(cell.result)])
    floating = set(cone(list[Bit]("z"), passes_to.__getitem__))
    released = [i for i, bit in enumerate(outputs) if bit in floating or bit not in driven]
    if not released:
        return module, []
    spare = 1 + max(
        bit
        for bits in (outputs, driven, [0], *(p for c in module.cells for p in c.pins.values()))
        for bit in bits
        if isinstance(bit, int)
    )

    def flag(bit: Bit) -> Bit:
        if isinstance(bit, int) and bit in floating:
            return spare + bit
        return "1" if bit == "z" else "0"

    copies = []
    for cell in module.cells:
        if not floating.isdisjoint(cell.result):
            pins = {pin: list(map(flag, cell.pins[pin])) for pin in _data_pins(cell)}
            pins["Y" if "Y" in cell.pins else "Q"] = [spare + int(bit) for bit in cell.result]
            kind = cell.kind.replace("1_", "0_")  # A reset to 1 drives the bit.
            copies.append(cell._replace(kind=kind, pins=cell.pins | pins))
    flags = tuple(flag(outputs[i]) if outputs[i] in driven else "1" for i in released)
    port = Port(RELEASED, len(flags) - 1, 0, bits=flags, direction="output")
    return replace(module, ports=[*module.ports, port], cells=module.cells + copies), released


def _data_pins(cell: Cell) -> list[str]:
    if cell.kind in _MULTIPLEXERS:
        return ["A", "B"]
    return [pin for pin in ("D", "AD") if pin in cell.pins] if "DFF" in cell.kind else []
