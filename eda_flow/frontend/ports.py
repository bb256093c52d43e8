"""A module's ports and named wires, as they are declared."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Bit = int | str
"""A net's number or name, or one of the constants "0", "1", "x" and "z"."""
Direction = Literal["input", "output", "inout"]


@dataclass(frozen=True)
class Wire:
    name: str
    left: int = 0
    right: int = 0
    """The declaration's range is `[left:right]`."""
    signed: bool = False
    bits: tuple[Bit, ...] = field(default=(), compare=False)
    """Its nets in the netlist that holds it, from the least significant."""
    attributes: frozenset[str] = field(default=frozenset(), compare=False)
    initial: str = field(default="", compare=False)
    """Its initial value, from the least significant bit, with x where it has none."""

    @property
    def width(self) -> int:
        return abs(self.left - self.right) + 1

    @property
    def declared_range(self) -> str:
        """As Verilog, with a space after it; nothing for a scalar."""
        return "" if self.left == self.right == 0 else f"[{self.left}:{self.right}] "

    def bit_names(self, name: str | None = None) -> list[str]:
        """How to select each bit, from the least significant. `name` replaces the wire's own."""
        name = name or self.name
        if not self.declared_range:
            return [name]
        step = 1 if self.left >= self.right else -1
        return [f"{name}[{index}]" for index in range(self.right, self.left + step, step)]


@dataclass(frozen=True, kw_only=True)
class Port(Wire):
    direction: Direction


def bits_of(ports: Iterable[Port], direction: Direction) -> list[Bit]:
    return [bit for port in ports if port.direction == direction for bit in port.bits]


def bit_names(ports: Iterable[Port], direction: Direction) -> list[str]:
    return [bit for port in ports if port.direction == direction for bit in port.bit_names()]
