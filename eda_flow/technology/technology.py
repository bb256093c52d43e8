"""A cell library."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Technology:
    name: str
