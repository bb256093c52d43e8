"""The one value that tells the flows and the gate what a design is built from."""

from __future__ import annotations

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
    def library(self) -> Library:
        return _library(self)

    @property
    def fingerprint(self) -> str:
        """Stands for every field and the Liberty text in a cache key."""
        return _fingerprint(self)


@functools.cache
def _library(technology: Technology) -> Library:
    return Library(technology.name, technology.read_liberty(), technology.dont_use)


@functools.cache
def _fingerprint(technology: Technology) -> str:
    return hashlib.sha256(repr(technology).encode() + technology.read_liberty()).hexdigest()
