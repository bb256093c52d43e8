"""A module's outside, which every rewrite keeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Port:
    name: str
    direction: str
    width: int
    offset: int = 0
    ascending: bool = False
    signed: bool = False

    def index(self, bit: int) -> int:
        """The source's index of a bit, counted from the least significant."""
        return self.offset + (self.width - 1 - bit if self.ascending else bit)


@dataclass(frozen=True)
class Interface:
    ports: tuple[Port, ...]
    parameters: Mapping[str, str]
    """Each parameter's value, as Verilog."""
