"""The trade-off between a design's speed, its area, its latency and the size of its patch."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.sources.patch import changed_lines
from evoharness.eda_flow.judge import Judged


class Point(NamedTuple):
    fmax_mhz: float
    area_um2: float
    latency: int
    changed_lines: int

    @classmethod
    def of(cls, design: Design, judged: Judged) -> Self:
        timing, latency = judged.timing, max(judged.verdict.latency.values())
        lines = changed_lines(design.baseline, judged.source)
        return cls(timing.fmax_mhz, timing.area_um2, latency, lines)

    def covered_by(self, others: Iterable[Self], noise: float = 0.0) -> bool:
        """Whether one of `others` is as good in every way, give or take that share of a figure."""
        return any(
            other.fmax_mhz >= self.fmax_mhz * (1 - noise)
            and other.area_um2 <= self.area_um2 * (1 + noise)
            and other.latency <= self.latency
            and other.changed_lines <= self.changed_lines
            for other in others
        )


def front_of(points: Iterable[Point], noise: float = 0.0) -> list[Point]:
    """Fastest first. A larger patch must gain more than `noise` over every smaller one."""
    front: list[Point] = []
    for point in sorted(
        points, key=lambda p: (p.changed_lines, -p.fmax_mhz, p.area_um2, p.latency)
    ):
        if not point.covered_by(front, noise):
            front.append(point)
    return sorted(front, key=lambda point: (-point.fmax_mhz, point.changed_lines))
