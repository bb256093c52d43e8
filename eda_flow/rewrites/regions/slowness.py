"""A rough timing of a flat design's word-level cells, to see which signals lead to a slow end."""

import math
import re
import weakref
from collections.abc import Iterable

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.frontend.cuts.flat import Flat, Node, Part, flatten
from evoharness.eda_flow.frontend.elaborate import Elaborated
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.logic.walks import post_order

_DELAYS_PS = {
    r"add|sub|neg|[lg][te]": (60, 30),
    r"mul|pow": (150, 130),
    r"div|mod|divfloor|modfloor": (0, 900),
    r"s?sh[lr]|shiftx?|bmux|memrd(_v2)?": (0, 40),
    r"eqx?|nex?|reduce_xn?or": (25, 20),
    r"reduce_\w+|logic_\w+": (5, 15),
    r"pmux": (30, 5),
    r"mux|xn?or|bwmux|lut": (35, 0),
    r"and|or": (18, 0),
}
"""By the kind of cell: a fixed part, and a part for each doubling of its widest operand."""
_KNOWN_PS = weakref.WeakKeyDictionary[Part, float]()


def delay_ps(part: Part) -> float:
    if part not in _KNOWN_PS:
        _KNOWN_PS[part] = _delay_ps(part)
    return _KNOWN_PS[part]


def _delay_ps(part: Part) -> float:
    for kinds, (fixed, per_doubling) in _DELAYS_PS.items():
        if re.fullmatch(rf"\$({kinds})", part.kind):
            operands = (bits for pin, bits in part.pins.items() if pin != "Y")
            widths = [len({bit for bit in bits if isinstance(bit, int)}) for bits in operands]
            if "sh" in part.kind and not any(isinstance(bit, int) for bit in part.pins["B"]):
                return 0
            return fixed + per_doubling * math.log2(max(1, *widths))
    return 0


def own_delay_ps(flat: Flat, node: Node) -> float:
    """A bit of a word that is computed as a whole has none: its cell has it."""
    if isinstance(node, Part):
        return delay_ps(node)
    parts = flat.parts_behind(node)
    return 0 if not parts or parts[0] in flat.operands(node) else delay_ps(parts[0])


class Slowness:
    def __init__(self, source: Elaborated, cache: Cache) -> None:
        self.flat, self._cuts = flatten(source, cache), source.cuts
        self._names: dict[Bit, list[str]] = {}
        for name, wire in self.flat.wires.items():
            for bit in () if wire["hide_name"] else wire["bits"]:
                self._names.setdefault(bit, []).append(name)

    def word(self, name: str) -> str:
        """The signal or the memory that a bit in a timing report belongs to."""
        for cut in self._cuts:
            if cut.kind in ("register", "latch") and name.partition("[")[0] in cut.ports:
                return cut.name
        while name not in self.flat.wires and name not in self.flat.memories and name.endswith("]"):
            name = name.rpartition("[")[0]
        return name

    def bits(self, word: str) -> list[Bit]:
        return [
            bit for bit in self.flat.wires.get(word, {}).get("bits", ()) if isinstance(bit, int)
        ]

    def names(self, bit: Bit) -> list[str]:
        """The nearest to the top first."""
        return sorted(self._names.get(bit, ()), key=lambda name: (name.count("."), name))

    def is_register(self, word: str) -> bool:
        is_cut = any(cut.name == word and cut.kind != "pad" for cut in self._cuts)
        return is_cut or any(stored_by(self.flat, bit) != bit for bit in self.bits(word))

    def sources(self, start: str) -> set[Node]:
        """Where a path from a signal or a memory begins."""
        return {*self.bits(start), *self.flat.memory_ports.get(start, ())}

    def feeding(self, end: str) -> list[Bit]:
        """What a register or a memory takes; for any other signal, the signal itself."""
        flat = self.flat
        if end in flat.memories:
            writes = (port for port in flat.memory_ports[end] if not port.outputs)
            return [bit for port in writes for bit in port.inputs(("EN", "ADDR", "DATA"))]
        if cut := next((c for c in self._cuts if c.name == end and c.kind != "clock"), None):
            outputs = (flat.ports[port] for port in cut.ports)
            return [
                bit for port in outputs if port["direction"] == "output" for bit in port["bits"]
            ]
        return [stored_by(flat, bit) for bit in self.bits(end)]

    def operands(self, node: Node) -> list[Node]:
        """Within the cycle. A word of a memory follows its address."""
        parts = self.flat.parts_behind(node)
        if parts and parts[0].memory:
            return [*parts[0].inputs(["ADDR"])] if isinstance(node, Part) else [parts[0]]
        return [*self.flat.operands(node)] if self.flat.is_computed(node) else []

    def arrivals_ps(self, ends: Iterable[Bit]) -> dict[Node, float]:
        """Of all that these bits depend on, each after its operands."""
        arrivals: dict[Node, float] = {}
        for node in post_order(list[Node](ends), self.operands):
            before = [arrivals[operand] for operand in self.operands(node)]
            arrivals[node] = max(before) + own_delay_ps(self.flat, node) if before else 0
        return arrivals

    def slow_nodes(self, ends: list[Bit], share: float) -> set[Node]:
        """Those on a path to one of `ends` that takes at least that share of the longest."""
        arrivals = self.arrivals_ps(ends)
        after = dict.fromkeys(arrivals, 0.0)
        for node in reversed(arrivals):
            for operand in self.operands(node):
                after[operand] = max(after[operand], after[node] + own_delay_ps(self.flat, node))
        least = share * max(arrivals.values(), default=0)
        return {node for node, ps in arrivals.items() if ps and ps + after[node] >= least}


def stored_by(flat: Flat, bit: Bit) -> Bit:
    """The input of the register that drives a bit; the bit itself if none does."""
    for part, _, index in flat.drivers.get(bit, ()):
        if part.is_register:
            return part.pins["D"][index]
    return bit
