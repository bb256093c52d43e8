"""A step of a plan: some tries of one move on cells, each kept if the estimate gains."""

import random
import re
from contextlib import suppress
from dataclasses import astuple, dataclass, fields

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.rewrites.cells.estimate import Surroundings, estimate
from evoharness.eda_flow.rewrites.cells.moves import (
    CELL_MOVES,
    MAP_CELLS,
    MERGE_EQUAL_REGISTERS,
    Try,
    as_cells,
)
from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.passes.resets import reads_unreset_registers
from evoharness.eda_flow.rewrites.progress import Progress
from evoharness.eda_flow.rewrites.simulation import known_after_power_up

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
    progress: Progress, step: CellStep, around: Surroundings, certifier: Certifier, cache: Cache
) -> Progress:
    """With no try that gains, that is the progress it was given."""
    circuit, move = progress.circuit(), BY_NAME[step.move]
    meets_unknowns, rng = reads_unreset_registers(circuit), random.Random(step.seed)

    def loses_known_outputs(new: Circuit) -> bool:
        if not meets_unknowns:
            return False
        before, after = (
            known_after_power_up(c, c.output_signals(), around.resets, cache)
            for c in (circuit, new)
        )
        return bool((before & ~after).any())

    if is_first := not progress.figures:
        circuit = as_cells(circuit, around)
    timed, failures, is_recorded = estimate(circuit, around), 0, not is_first
    for _ in range(1 if move == MERGE_EQUAL_REGISTERS else step.tries):
        one = Try(
            circuit, timed, around, step.slack / 100, rng, not is_recorded and not failures, cache
        )
        failures += 1
        with suppress(NotApplicable):
            new = CELL_MOVES[move](one)
            new_timed = estimate(new, around)
            old_cost, cost = (t.figures.cost(step.area / 100) for t in (timed, new_timed))
            LOG(step.move, one.notes, 1 - cost / old_cost, new_timed.figures)
            if cost < (1 - _LEAST_GAIN) * old_cost and not (
                loses_known_outputs(new) and not LOG("X")
            ):
                for retimed in one.retimed:
                    certifier.record(move.name, retimed)
                certifier.record(move.name, new)
                circuit, timed, failures, is_recorded = new, new_timed, 0, True
        if failures >= step.patience:
            break
    if not is_recorded:
        certifier.record(MAP_CELLS.name, circuit)
    return Progress.of(circuit, certifier.links, timed.figures)


def LOG(*a):
    pass
