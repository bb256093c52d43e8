"""An agent that follows a script, and designs for it to submit."""

from concurrent.futures import Future
from dataclasses import dataclass, field

from evoharness.agents.designers.designer import Submission
from evoharness.runs.trial import fulfil
from tests.tiny import BASELINE, PIPELINED

GENOME = {"fix_families": {"retiming": 1.0}, "lessons": 0, "max_tier1_regression_ns": None}
SLOWER = [
    BASELINE.replace("(a ^ b)", same)
    for same in ("(a | b) - (a & b)", "(a & ~b) + (b & ~a)", "a + b - 2 * (a & b)")
]
"""Correct, each with a netlist of its own, and slower than `PIPELINED`."""
RENAMED = "\n\n" + PIPELINED.replace("low", "z").replace("mixed", "both").replace(";", " ;\n")


@dataclass
class Scripted:
    """Submits its items in turn, and the last one from then on."""

    inert_genes = frozenset()

    items: list
    briefs: list = field(default_factory=list)

    def submit(self, genome, brief):
        item = self.items[min(len(self.briefs), len(self.items) - 1)]
        self.briefs.append(brief)
        if isinstance(item, Exception):
            raise item
        return Submission("submitted", item, cost_usd=0.25) if isinstance(item, str) else item


class InProcess:
    """Stands in for a pool of workers, which would not see what a test has patched."""

    def __init__(self, function, workers, calls=None, minutes=None):
        self.function = function

    def submit(self, *arguments):
        return fulfil(Future(), lambda: self.function(*arguments))

    def close(self):
        pass
