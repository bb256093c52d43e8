"""What is known of a part that has been cut out of a design."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["register", "latch", "memory", "macro", "pad", "clock"]
_MOST_NAMED = 4


@dataclass(frozen=True)
class Cut:
    name: str
    """Flattened, such as `u_ram.mem`."""
    kind: Kind
    """A `pad` is an `inout` port or a three-state bus; a `clock` is one that is read as data."""
    what: str
    """In words, to follow "is": "a register on the falling edge"."""
    ports: tuple[str, ...]
    """Those that stand for its pins."""
    form: str
    """A digest of all that those ports do not show: its kind, its values, and the gates that
    make its clocks and resets. A candidate's must be the same."""
    bits: int = 0
    """That it stores."""
    clock: str | None = None
    """The input from which its clock comes."""
    falling: bool = False
    controls: tuple[str, ...] = ()
    """Ports for its clocks and resets, and for the registers from which those are made."""
    asynchronous: tuple[str, ...] = ()
    """The design's own inputs that reach its clocks and resets."""


def describe_cuts(cuts: Iterable[Cut]) -> list[str]:
    """A phrase for each kind, with the first few names."""
    names = defaultdict[str, list[str]](list)
    for cut in cuts:
        names[cut.what].append(cut.name)
    return [
        f"{', '.join(group[:_MOST_NAMED])}"
        + f" and {len(group) - _MOST_NAMED} more" * (len(group) > _MOST_NAMED)
        + f" ({'each ' * (len(group) > 1)}{what})"
        for what, group in names.items()
    ]
