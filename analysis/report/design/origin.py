"""Which harness made a design, and what it changed. This reads the table `tried`."""

from dataclasses import dataclass

from evoharness.analysis.report.privacy import public_prose
from evoharness.analysis.report.source import Row, Source
from evoharness.eda_flow.design import BASELINE
from evoharness.eda_flow.rewrites.cells.moves import CELL_MOVES
from evoharness.eda_flow.rewrites.recipes import MOVES

_DESCRIPTIONS = {move.name: move.description for move in (*MOVES, *CELL_MOVES)} | {
    "precompute_flag": "Keep a comparison of this register in a register of its own",
    "one_hot": "Give each state of this register a bit of its own",
    "reorder_sum": "Add the terms of this sum in another order",
    "pipeline_register": "Put a register into the logic before this signal",
}
_MOST_ENDS = 8
_UNSAID = "This kind of change was asked for. The agent did not say what it did."


@dataclass(frozen=True)
class Origin:
    """The first attempt that made a design."""

    trial_id: int
    genome_id: str
    task_id: str
    finders: list[str]
    """Every harness that made the same design."""
    built_on: list[Row]
    """The `id` and `genome_id` of the trials whose designs led to it, the latest first."""
    changed_lines: int | None
    changes: list[tuple[str, str]]
    """In order: a move and what it does, or a fix family and the agent's own words."""

    @property
    def start(self) -> str | None:
        """The name of the start from which the design descends, unless that is the original."""
        start = self.task_id.partition("/")[2]
        return start if start not in ("", BASELINE) else None


def find_origin(
    source: Source, design: str, text_id: str, fmax_mhz: float, area_um2: float
) -> Origin | None:
    """By the design's text; or by its figures, since the user may have edited or moved the file."""
    found = source.rows(
        """FROM tried WHERE (design = $design OR $may_be_renamed) AND outcome = 'valid'
            AND (source = $text OR fmax_mhz = $mhz AND area_um2 = $um2)
        ORDER BY source = $text DESC, number LIMIT 1""",
        design=design,
        may_be_renamed=source.optimizes,
        text=text_id,
        mhz=fmax_mhz,
        um2=area_um2,
    )
    return origin_of(source, found[0]) if found else None


def origin_of(source: Source, attempt: Row) -> Origin:
    finders = source.rows(
        """SELECT DISTINCT genome_id FROM tried WHERE design = $design
            AND (source = $source OR design_id = $design_id OR number = $number)""",
        **{key: attempt[key] for key in ("design", "source", "design_id", "number")},
    )
    trials = _bases(source, attempt["trial_id"])
    if attempt["moves"]:
        changes = _describe_moves(attempt["moves"].split(", "))
    else:
        steps = _steps_to(source, attempt, trials)
        changes = [(step["family"], public_prose(step["goal"] or _UNSAID)) for step in steps]
    return Origin(
        attempt["trial_id"],
        attempt["genome_id"],
        attempt["task_id"],
        [row["genome_id"] for row in finders],
        source.rows(
            "SELECT id, genome_id FROM trials WHERE id IN $ids ORDER BY id DESC", ids=trials
        )[1:],
        attempt["changed_lines"],
        changes,
    )


def _describe_moves(names: list[str]) -> list[tuple[str, str]]:
    """The rewriter's moves lead all the way from the task's start."""
    moves = [name.partition("(")[0] for name in names if not name.startswith("at:")]
    described = [
        (move, _DESCRIPTIONS.get(move.partition(":")[0], "")) for move in dict.fromkeys(moves)
    ]
    if ends := [name.removeprefix("at:") for name in names if name.startswith("at:")]:
        more = f" and {len(ends) - _MOST_ENDS:,} more" if len(ends) > _MOST_ENDS else ""
        described.append(("at", f"Only in the logic before {', '.join(ends[:_MOST_ENDS])}{more}"))
    return described


def _steps_to(source: Source, attempt: Row, trials: list[int]) -> list[Row]:
    """The attempts that built on each other, up to this one."""
    return source.rows(
        """SELECT family, goal FROM attempts
        WHERE trial_id IN $trials AND (trial_id < $last OR index <= $index)
            AND (improved OR $optimizes OR trial_id = $last AND index = $index)
        ORDER BY trial_id, index""",
        trials=trials,
        optimizes=source.optimizes,
        index=attempt["index"],
        last=attempt["trial_id"],
    )


def _bases(source: Source, trial_id: int) -> list[int]:
    """With those whose designs it built on. Only a trial's order says where it started."""
    trials = [trial_id]
    if not (source.optimizes or source.rows("FROM trials WHERE purpose = 'improve' LIMIT 1")):
        return trials
    while (base := source.history.base_of(trials[-1])) is not None:
        trials.append(base)
    return trials
