"""What a move is."""

from __future__ import annotations

from dataclasses import dataclass

from evoharness.eda_flow.rewrites.traits import Trait


@dataclass(frozen=True)
class Move:
    name: str
    family: str
    description: str
    slot: str
    """Moves of one slot exclude each other. A later one in `MOVES` supersedes an earlier one."""
    needs: tuple[Trait, ...] = ()
    cures: tuple[str, ...] = ()
    """What a slow path must show for this move to be aimed at it."""
    brings: tuple[str, ...] = ()
    """Companions without which it would not pay. Those that do not apply are left out."""
    long_shot: bool = False
    """A variant that seldom gains much, worth an attempt only in a thorough search."""
