"""The genes that say where the rewriter works, how hard, and at what price in area."""

from dataclasses import dataclass, fields

from evoharness.eda_flow.rewrites.cells.steps import CellStep
from evoharness.runs.suite import Genome

_FULL_EFFORT_CELLS = 1500
"""A larger design gets fewer tries in proportion, so that a step costs about the same."""
_FEWEST_TRIES = 3


@dataclass(frozen=True)
class Effort:
    """A genome that lacks one of these genes has the value here."""

    tries: int = 0
    give_up_share: float = 0.5
    slow_share: float = 0.12
    region_share: float = 0.85
    area_weight: float = 0.4

    @staticmethod
    def of(genome: Genome) -> "Effort":
        return Effort(**{f.name: genome[f.name] for f in fields(Effort) if f.name in genome})

    def step(self, move: str, cells: int, seed: int) -> CellStep:
        scaled = round(self.tries * min(1, _FULL_EFFORT_CELLS / cells))
        tries = max(min(self.tries, _FEWEST_TRIES), scaled)
        patience = max(1, round(self.give_up_share * tries))
        slack, area = (round(100 * share) for share in (self.slow_share, self.area_weight))
        return CellStep(move, tries, patience, slack, area, seed)
