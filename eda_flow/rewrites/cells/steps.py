"""A step of a plan: some tries of one move on cells, each kept if the estimate gains."""

import random
import re
from contextlib import suppress
from dataclasses import astuple, dataclass, fields

from evoharness.eda_flow.rewrites.cells.estimate import Surroundings, estimate
from evoharness.eda_flow.rewrites.cells.moves import (
    CELL_MOVES,
    MAP_CELLS,
    MERGE_EQUAL_REGISTERS,
    Try,
    as_cells,
    first_mapping,
)
from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes.resets import reads_unreset_registers
from evoharness.eda_flow.rewrites.progress import Progress
from evoharness.eda_flow.rewrites.simulation import loses_known_outputs

BY_NAME = {move.name: move for move in CELL_MOVES}
MOST_TRIES = 1000
_LEAST_GAIN = 0.002


@dataclass(frozen=True)
class CellStep:
    move: str
    tries: int = 8
    patience: int = 4
    """It ends after so many tries in a row with no gain."""
    slack: int = 12
    """A cell counts as slow if its slack is under this per cent of the period."""
    area: int = 40
    """One per cent more area must gain so many hundredths of a per cent of the period."""
    seed: int = 0
    cap: int = 0
    """The area in um2 to stay under, by the estimate. 0 is none."""

    @staticmethod
    def of(name: str) -> "CellStep":
        """From a name such as `restructure(tries=20 seed=3)`, or `restructure` alone."""
        move, _, rest = name.partition("(")
        settings = [re.fullmatch(r"([a-z]+)=(\d{1,9})", word) for word in rest.rstrip(")").split()]
        known = [field.name for field in fields(CellStep)[1:]]
        if not all(found and found[1] in known for found in settings):
            raise NotApplicable(f"{move} takes whole numbers for {', '.join(known)}")
        step = CellStep(move, **{found[1]: int(found[2]) for found in settings if found})
        if step.tries > MOST_TRIES or max(step.slack, step.area / 10) > 100:
            raise NotApplicable(
                f"{move} takes up to {MOST_TRIES} tries, a slack of 100 and an area of 1000"
            )
        return step

    @property
    def name(self) -> str:
        pairs = zip(fields(self)[1:], astuple(self)[1:], strict=True)
        given = " ".join(
            f"{field.name}={value}" for field, value in pairs if value != field.default
        )
        return f"{self.move}({given})" if given else self.move


def take_step(
    progress: Progress, step: CellStep, around: Surroundings, certifier: Certifier
) -> Progress:
    """With no try that gains, that is the progress it was given."""
    circuit, move, rng = progress.circuit(), BY_NAME[step.move], random.Random(step.seed)
    is_first, meets_unknowns = progress.figures is None, reads_unreset_registers(circuit)
    start = circuit = as_cells(circuit, around)
    first_timed = timed = estimate(circuit, around)
    failures, kept = 0, [circuit] * is_first
    # Each circuit that is kept has its relations to the one before.
    (circuit := circuit.fork()).restart_relations()
    for number in range(1 if move == MERGE_EQUAL_REGISTERS else step.tries):
        one, failures = Try(circuit, timed, around, step.slack / 100, rng), failures + 1
        with suppress(NotApplicable):
            if from_start := is_first and move == MAP_CELLS:
                new = first_mapping(start, first_timed, around, step.seed + number)
            else:
                new = CELL_MOVES[move](one)
            new_timed = estimate(new, around)
            before, after = (t.figures.cost(step.area / 100, step.cap) for t in (timed, new_timed))
            if after < (1 - _LEAST_GAIN) * before and not (
                meets_unknowns and loses_known_outputs(circuit, new, around.resets, around.cache)
            ):
                circuit, timed, failures = new.fork(), new_timed, 0
                circuit.restart_relations()
                kept = [new] if from_start else [*kept, *one.retimed, new]
        if failures >= step.patience:
            break
    for made in kept:
        certifier.record(move.name, made)
    return Progress.of(circuit, certifier.links, timed.figures)
