"""The one value that tells the flows and the gate what a design is built from."""

import functools
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from evoharness.eda_flow.technology.library import Library


@dataclass(frozen=True)
class Technology:
    """Small enough to send to a worker, which reads the library for itself when it needs it."""

    name: str
    read_liberty: Callable[[], bytes] = field(repr=False)
    row_height_um: float
    wire_ff_per_um: float
    wire_ff_per_reader: float
    """The load of a wire that is not placed yet."""
    setup_ns: float
    """A register's, near enough to choose buffers and sizes by. OpenSTA uses the real one."""
    dont_use: tuple[str, ...] = ()
    """Cells that the built-in flow avoids, as patterns such as `CLKBUF_*`."""
    orfs_platform: str | None = None

    @property
    @functools.cache  # noqa: B019 - kept for the process, and shared by equal values
    def library(self) -> Library:
        return Library(self.name, self.read_liberty(), self.dont_use)

    @property
    @functools.cache  # noqa: B019
    def fingerprint(self) -> str:
        """Stands for every field and the Liberty text in a cache key."""
        return hashlib.sha256(repr(self).encode() + self.read_liberty()).hexdigest()
