"""All that makes a design from its start, and how that is written as a list of names.

`retime` is a move on gates. `at:u.count` confines those moves to the logic before that end point;
with no such name they apply to the whole design. `one_hot:u.state` edits the source's statements.
`restructure(seed=2)` is a step on cells.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from evoharness.eda_flow.rewrites.cells.steps import BY_NAME, CellStep
from evoharness.eda_flow.rewrites.recipes import Recipe

_AT = "at"


@dataclass(frozen=True)
class Plan:
    edits: tuple[tuple[str, str], ...] = ()
    """The kind and the subject of each, in the order in which they are made. They come first."""
    ends: tuple[str, ...] = ()
    recipe: Recipe = ()
    steps: tuple[CellStep, ...] = ()
    """These come last, each on the result of the one before."""

    @staticmethod
    def of(names: Iterable[str]) -> "Plan":
        parts = [name.partition(":") for name in names]
        moves = {kind: kind.partition("(")[0] in BY_NAME for kind, colon, _ in parts if not colon}
        return Plan(
            tuple((kind, subject) for kind, colon, subject in parts if colon and kind != _AT),
            tuple(subject for kind, _, subject in parts if kind == _AT and subject),
            tuple(name for name, on_cells in moves.items() if not on_cells),
            tuple(CellStep.of(kind) for kind, colon, _ in parts if not colon and moves[kind]),
        )

    @property
    def names(self) -> tuple[str, ...]:
        edits = (f"{kind}:{subject}" for kind, subject in self.edits)
        steps = (step.name for step in self.steps)
        return (*edits, *self.recipe, *steps, *(f"{_AT}:{end}" for end in self.ends))

    @property
    def is_local(self) -> bool:
        """Whether it leaves the statements in place. Its design has any guard that it needs."""
        return bool(self.ends or (self.edits and not self.recipe and not self.steps))

    def smaller(self) -> Iterator["Plan"]:
        """Each with a part left out, the largest parts first.

        Steps would have to be searched for again, so a plan keeps its regions if it has any.
        """
        if self.edits and self.ends:
            yield Plan(self.edits)
        if self.steps:
            return
        if self.edits and self.ends:
            yield replace(self, edits=())
        size = len(self.ends) // 2
        while size:
            for first in reversed(range(0, len(self.ends), size)):
                yield replace(self, ends=self.ends[:first] + self.ends[first + size :])
            size //= 2
        for index in reversed(range(len(self.edits)) if len(self.names) > 1 else ()):
            yield replace(self, edits=self.edits[:index] + self.edits[index + 1 :])
        for move in reversed(self.recipe if len(self.recipe) > 1 else ()):
            yield replace(self, recipe=tuple(name for name in self.recipe if name != move))
