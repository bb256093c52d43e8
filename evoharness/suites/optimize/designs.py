"""The designs that `optimize` keeps: the fastest, and the front.

The journal's figures only say where to look. A stored design counts once this process has seen it
judged, so that a changed gate or flow can never leave a refused design or a stale figure.
"""

from evoharness.eda_flow.judge import Judge, Judged
from evoharness.runs.journal import Journal
from evoharness.suites.optimize.history import OptimizeHistory
from evoharness.suites.timing.attempt import with_flow_genes
from evoharness.suites.timing.best import judge_again
from evoharness.suites.timing.front import Point, front_of

DesignId = int | None
"""The trial that made a design; None for the original."""


class KeptDesigns:
    def __init__(
        self,
        judge: Judge,
        original: Judged,
        max_area_um2: float | None,
        history: OptimizeHistory,
        journal: Journal,
    ) -> None:
        self.judge, self.original, self._max_area_um2 = judge, original, max_area_um2
        self._history, self._journal = history, journal
        self.judged: dict[DesignId, Judged] = {None: original}
        self.best: DesignId = None
        self.front: dict[Point, DesignId] = {}
        """Fastest first."""

    def update(self) -> None:
        """Find the best design and the front, judging again those that an earlier process made."""
        while True:
            points = self._points()
            self.best = max(points, key=lambda name: points[name].fmax_mhz)
            names = {point: name for name, point in reversed(points.items())}
            self.front = {point: names[point] for point in front_of(names)}
            if self.judged.keys() >= {self.best, *self.front.values()}:
                return
            for name in (self.best, *self.front.values()):
                self.holds(name)

    def holds(self, name: DesignId) -> bool:
        """Whether today's gate accepts a design, and it fits the area cap."""
        if name is None:
            return True
        if name not in self.judged:
            judge = with_flow_genes(self.judge, self._history.genome_of(name))
            attempt = self._history.attempts[name]
            self.judged[name] = judge_again(judge, self._journal.folder, attempt)
        judged, cap = self.judged[name], self._max_area_um2
        return judged.verdict.accepted and (cap is None or judged.timing.area_um2 <= cap)

    def readable(self, name: DesignId) -> str:
        """Empty unless a model wrote it."""
        text = None if name is None else self._history.attempts[name].get("readable")
        return self._journal.read_text(text) if text else ""

    def stands(self, trial_id: int) -> bool:
        """False once an attempt's design, or the one that it was made from, has been dropped."""
        names = trial_id, self._history.assignments[trial_id]["base"]
        return all(self.holds(name) for name in names if name in self.judged)

    def remeasured(self) -> str:
        """A sentence if the flow now gives the best design another figure than the journal has."""
        if self.best is None:
            return ""
        was = self._history.attempts[self.best]["fmax_mhz"]
        now = self.judged[self.best].timing.fmax_mhz
        if round(was) == round(now):
            return ""
        return f"The flow has changed: the best design was {was:,.0f} MHz, and is now {now:,.0f}."

    def _points(self) -> dict[DesignId, Point]:
        """Of the deep-checked designs, oldest first, so that a tie goes to the earlier one."""
        points: dict[DesignId, Point] = {None: Point.of(self.judge.design, self.original)}
        for name, attempt in self._history.attempts.items():
            if attempt.get("proof") and name not in self.judged:
                figures = attempt["fmax_mhz"], attempt["area_um2"], attempt["latency"]
                points[name] = Point(*figures, attempt.get("changed_lines", 0))
            elif attempt.get("proof") and self.holds(name):
                points[name] = Point.of(self.judge.design, self.judged[name])
        return points
