"""The trade-off between a design's speed, area and latency."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from evoharness.eda_flow.judge import Judged


class Point(NamedTuple):
    fmax_mhz: float
    area_um2: float
    latency: int

    @classmethod
    def of(cls, judged: Judged) -> Self:
        timing = judged.timing
        return cls(timing.fmax_mhz, timing.area_um2, max(judged.verdict.latency.values()))

    def covered_by(self, others: Iterable[Self]) -> bool:
        """Whether one of `others` is at least as good in every way."""
        return any(
            other.fmax_mhz >= self.fmax_mhz
            and other.area_um2 <= self.area_um2
            and other.latency <= self.latency
            for other in others
        )


def front_of(points: Iterable[Point]) -> list[Point]:
    """Fastest first."""
    front: list[Point] = []
    for point in sorted(points, key=lambda p: (-p.fmax_mhz, p.area_um2, p.latency)):
        if not point.covered_by(front):
            front.append(point)
    return front
