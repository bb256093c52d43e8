"""A task that starts from a design which an earlier trial made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from evoharness.agents.designers.designer import Lesson
from evoharness.agents.designers.submitted import guarded_check
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.tools.process import ToolError
from evoharness.runs.rows import UNSCORED, TrialRow
from evoharness.runs.suite import Task
from evoharness.suites.timing.attempt import lesson_of, moves_of
from evoharness.suites.timing.starts import Start


@dataclass(frozen=True, kw_only=True)
class Onward(Task):
    """It carries the design's texts, since a worker may be on another machine."""

    source: str
    certificate: str
    readable: str
    moves: tuple[str, ...]
    lessons: tuple[Lesson, ...]

    @staticmethod
    def after(
        task: Task, made: TrialRow, tries: Sequence[TrialRow], read_text: Callable[[str], str]
    ) -> "Onward":
        """From the best design of the trial `made`, with the lessons of the `tries` from it."""
        *_, best = (attempt for attempt in made["attempts"] if attempt["improved"])
        source, certificate, readable = (
            read_text(name) if name else ""
            for name in (best["source"], best.get("certificate"), best.get("readable"))
        )
        tried = (one for row in tries for one in row["attempts"] if one["outcome"] not in UNSCORED)
        return Onward(
            task.id,
            task.features,
            task.split,
            source=source,
            certificate=certificate,
            readable=readable,
            moves=moves_of(best),
            lessons=tuple(map(lesson_of, tried)),
        )

    def start(self, judge: Judge, own: Start) -> Start:
        """`own` is the start of the task from which the design descends."""
        state = guarded_check(judge, self.source, self.certificate, self.moves)
        if not state.verdict.accepted:
            raise ToolError(f"The best design so far is now refused: {state.verdict.reason}")
        return replace(
            own, state=state, moves=self.moves, readable=self.readable, lessons=self.lessons
        )
