"""The one value that tells the flows and the gate what a design is built from."""

import functools
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from evoharness.eda_flow.constraints.times import Times
from evoharness.eda_flow.technology.catalogue import Catalogue
from evoharness.eda_flow.technology.library import Library


@dataclass(frozen=True)
class Technology:
    """Small enough to send to a worker, which loads the library for itself when it needs it."""

    name: str
    digest: str
    """Of the Liberty files."""
    load_catalogue: Callable[[], Catalogue] = field(repr=False, compare=False)
    delay_scale: float
    """Its unit of delay, over Nangate45's. It scales every time that was chosen for that one."""
    times: Times
    row_height_um: float
    wire_ff_per_um: float
    wire_ff_per_reader: float
    """The load of a wire that is not placed yet."""
    dont_use: tuple[str, ...] = ()
    """Cells that the built-in flow avoids, as patterns such as `CLKBUF_*`."""
    orfs_platform: str | None = None

    @property
    @functools.cache  # noqa: B019 - kept for the process, and shared by equal values
    def library(self) -> Library:
        return Library(self.load_catalogue(), self.dont_use)

    @property
    def fingerprint(self) -> str:
        """Stands for every field and the Liberty text in a cache key."""
        return hashlib.sha256(repr(self).encode()).hexdigest()
