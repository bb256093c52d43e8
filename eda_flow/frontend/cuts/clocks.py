"""Follows clocks and asynchronous resets back to the ports that they come from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from evoharness.eda_flow.frontend.cuts.flat import CONTROL_PINS, Flat, Node, Part
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.logic.walks import cone

CLOCK_NAME = re.compile(r"(?i)clk|clock")
_BUFFERS, _INVERTERS = ("$pos", "$_BUF_"), ("$not", "$logic_not")


class Clocks:
    def __init__(self, flat: Flat) -> None:
        self._flat, self._inputs = flat, flat.port_bits("input")
        live = flat.live()
        self.clocked = [
            part
            for part in flat.parts
            if part in live and (part.is_register or part.kind.startswith("$memwr"))
        ]
        """The registers and the memories' write ports that an output depends on."""
        self._sources: dict[Bit, list[Bit]] = {}
        self._controls: dict[tuple[tuple[Bit, ...], str | None], frozenset[Bit]] = {}

    def edge(self, part: Part) -> tuple[Bit, bool]:
        """The net on which a cell is clocked, less buffers and inverters, and whether it rises."""
        bit, rising, seen = part.pins["CLK"][0], part.rising, set()
        while len(drivers := self._flat.drivers.get(bit, [])) == 1 and bit not in seen:
            seen.add(bit)
            driver, _, index = drivers[0]
            if driver.kind not in _BUFFERS + _INVERTERS or index or len(driver.pins["A"]) != 1:
                break
            bit, rising = driver.pins["A"][0], rising ^ (driver.kind in _INVERTERS)
        return bit, rising

    def port_of(self, bit: Bit, preferred: str | None = None) -> str | None:
        """The input from which a clock is gated or divided; `preferred` if that is one of them."""
        if bit not in self._sources:
            behind = cone(list[Node]([bit]), self._clocking)
            self._sources[bit] = [
                b for b in behind if not isinstance(b, Part) and b in self._inputs
            ]
        names = sorted(self._inputs[source] for source in self._sources[bit])
        return max(
            names,
            key=lambda n: (n == preferred, n in self._direct, bool(CLOCK_NAME.search(n))),
            default=None,
        )

    def main(self) -> str | None:
        """The one-bit input that clocks the most register bits."""
        bits = Counter[str | None]()
        for part in self.clocked:
            bits[self.port_of(part.pins["CLK"][0])] += len(part.pins.get("Q") or part.pins["DATA"])
        ports = sorted(name for name in bits if name and len(self._flat.ports[name]["bits"]) == 1)
        return max(ports, key=bits.__getitem__, default=None)

    def is_plain(self, part: Part, clock: str | None) -> bool:
        """Whether it takes the rising edge of the port itself."""
        return clock in self._flat.ports and self.edge(part) == (
            self._flat.ports[clock]["bits"][0],
            True,
        )

    def resets(self, clock: str | None) -> Counter[str]:
        """For each one-bit input, the register bits that it alone sets or clears at once."""
        bits = Counter[str]()
        for part in self.clocked:
            if part.is_register and self.is_plain(part, clock):
                sources = self.control_sources(part, clock)
                if len(sources) == 1 and (name := self._inputs.get(min(sources, key=str))):
                    bits[name] += len(part.pins["Q"]) * (len(self._flat.ports[name]["bits"]) == 1)
        return +bits

    def control_sources(self, part: Part, clock: str | None) -> frozenset[Bit]:
        """What can set or clear a register, over any number of cycles, but plain registers."""
        pins = tuple(part.inputs(pin for pin in CONTROL_PINS if pin != "CLK"))
        if (pins, clock) not in self._controls:
            self._controls[pins, clock] = frozenset(self._outside(pins, clock))
        return self._controls[pins, clock]

    @cached_property
    def _direct(self) -> set[str | None]:
        return {self._inputs.get(self.edge(part)[0]) for part in self.clocked}

    def _outside(self, bits: Iterable[Bit], clock: str | None) -> Iterator[Bit]:
        flat = self._flat

        def is_inside(node: Node) -> bool:
            parts = flat.parts_behind(node)
            return bool(parts) and all(
                part.is_logic or (part.is_register and self.is_plain(part, clock)) for part in parts
            )

        for node in cone(list[Node](bits), lambda n: flat.operands(n) if is_inside(n) else ()):
            if (
                isinstance(node, int)
                and not is_inside(node)
                and self._inputs.get(node, "") != clock
            ):
                yield node

    def _clocking(self, node: Node) -> Iterable[Node]:
        """A clock passes through gates, macros and a divider's clock pin, but through no latch."""
        parts = self._flat.parts_behind(node)
        if all(part.is_logic or part.is_macro for part in parts):
            return self._flat.operands(node)
        return [bit for part in parts if part.is_register for bit in part.pins["CLK"]]
