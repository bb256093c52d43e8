"""Chooses the statement moves that bear on a design's slow paths, and applies them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.flags import precompute_flag
from evoharness.eda_flow.rewrites.statements.layout import Change
from evoharness.eda_flow.rewrites.statements.one_hot import one_hot
from evoharness.eda_flow.rewrites.statements.pipeline import pipeline_register
from evoharness.eda_flow.rewrites.statements.sums import reorder_sum

# For each kind, the code that makes it and its fix family.
_KINDS: dict[str, tuple[Callable[[Parsed, str], Change], str]] = {
    "precompute_flag": (precompute_flag, "retiming"),
    "one_hot": (one_hot, "logic_restructure"),
    "reorder_sum": (reorder_sum, "logic_restructure"),
    "pipeline_register": (pipeline_register, "pipeline_register"),
}


@dataclass(frozen=True)
class SlowPath:
    """In flattened names with no bit index."""

    start: str
    end: str
    through: tuple[str, ...] = ()


@dataclass(frozen=True)
class StatementMove:
    kind: str
    subject: str
    """The flattened name of the signal that it is applied to."""
    family: str
    description: str


def find_moves(parsed: Parsed, paths: Sequence[SlowPath]) -> list[StatementMove]:
    """Those that can be applied, the most promising first. `paths` begins with the slowest."""
    moves: dict[str, StatementMove] = {}
    for kind, subject in dict.fromkeys(pair for path in paths for pair in _candidates(path)):
        make, family = _KINDS[kind]
        try:
            change = make(parsed, subject)
        except NotApplicable:
            continue
        # Two instances of a module, or two ends of one cut, give the same text.
        moves.setdefault(change.text, StatementMove(kind, subject, family, change.description))
    return list(moves.values())


def apply_move(parsed: Parsed, kind: str, subject: str) -> str:
    """The whole new text. Raises `NotApplicable` with the reason."""
    if kind not in _KINDS:
        raise NotApplicable(f"there is no move {kind!r}; there are {', '.join(_KINDS)}")
    return _KINDS[kind][0](parsed, subject).text


def _candidates(path: SlowPath) -> Iterator[tuple[str, str]]:
    yield "pipeline_register", path.end
    yield from (("reorder_sum", name) for name in path.through)
    yield "one_hot", path.start
    yield "precompute_flag", path.start
