"""Counts CPU time twice: what was really spent, and what it would have cost without the cache."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Meter:
    """CPU seconds of this thread and of the tools it ran; complete once its block has ended."""

    spent_s: float = 0.0
    saved_s: float = 0.0
    """What the cache saved. A result counts once, as it would in a cache that started empty."""
    results: dict[str, float] = field(default_factory=dict)
    """The cached results used so far, each with its cost apart from the results inside it."""
    started_s: float = field(default_factory=time.thread_time)

    @property
    def so_far_s(self) -> float:
        """What has been spent, asked from inside the block."""
        return self.spent_s + time.thread_time() - self.started_s

    @property
    def charged_s(self) -> float:
        return self.spent_s + self.saved_s


_open: ContextVar[tuple[Meter, ...]] = ContextVar("meters", default=())


@contextmanager
def metered(free: Iterable[str] = ()) -> Iterator[Meter]:
    """Meter a block, which is not charged for using the `free` results. Meters nest."""
    meter = Meter(results=dict.fromkeys(free, 0.0))
    token = _open.set((*_open.get(), meter))
    try:
        yield meter
    finally:
        meter.spent_s = meter.so_far_s
        _open.reset(token)


def spend(cpu_s: float) -> None:
    """Count a tool's CPU time."""
    for meter in _open.get():
        meter.spent_s += cpu_s


def use_result(key: str, cpu_s: float, *, computed: bool) -> None:
    """Count a result that was just computed, or that the cache supplied."""
    for meter in _open.get():
        if key not in meter.results:
            meter.results[key] = cpu_s
            meter.saved_s += 0.0 if computed else cpu_s
