"""What a move is, and what a pass is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.rewrites.latency import Headroom

BOOTH_BITS = 8
TREES = ("merge_sums", "balance_trees")
PIPELINED = ("all_stages", "retime", *TREES, "copy_registers")
"""The usual companions of a move that restructures logic, and of one that needs stages."""


class Trait(Enum):
    """What a design has for moves to work on. Each value ends "This move needs ..."."""

    CLOCK = "a clock"
    REGISTERS = "registers"
    LATENCY = "a clock, and latency left to add"
    SLOW_RESET = "an asynchronous reset whose settle_cycles cover the allowed latency"
    LOOPS = "a feedback loop"
    OTHER_LOOPS = "a feedback loop other than an accumulator's"
    ADDERS = "an addition or comparison"
    CHAINED_SUMS = "a sum that feeds only another"
    SHARED_SUMS = "a sum that feeds another beside other logic, or through a multiplexer"
    COMPARED_SUMS = "a sum that is tested for equality"
    WIDE_PRODUCTS = f"a product of two variables of at least {BOOTH_BITS} bits"
    NESTED_MUXES = "a multiplexer that feeds only another"
    ACCUMULATORS = "a register that adds to itself and is not steered by its own value"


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
    """A variant that seldom gains much, and so is tried last."""


@dataclass(frozen=True)
class Borders:
    """The times at the ports of regions, by each bit's place among the inputs or the outputs."""

    arrivals_ps: Sequence[int]
    """After a register's output."""
    margins_ps: Sequence[int]
    """Before a register's input."""
    links: Sequence[tuple[int, int, int]]
    """An output, an input that follows it, and the delay between."""


@dataclass(frozen=True)
class Request:
    """What a pass needs beside the circuit."""

    moves: Mapping[str, Move]
    """Those to make, by slot."""
    headroom: Headroom
    cache: Cache
    quick: bool = False
    """Whether ABC is to spend little, as on a region, which is rebuilt for many attempts."""
    borders: Borders | None = None
    """None for a whole design."""
