import pytest

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.moves import apply_move


class Bench:
    """A module named `top`, with the moves made on it so far."""

    def __init__(self, cache, text, latency=0, settle_cycles=0):
        asynchronous = "negedge rst_n" in text
        reset = {"name": "rst_n" if asynchronous else "rst", "active_low": asynchronous}
        self.fields = {
            "name": "top",
            "top": "top",
            "baseline": text,
            "clock": "clk",
            "reset": {**reset, "asynchronous": asynchronous, "settle_cycles": settle_cycles},
            "latency": {"inputs": {"max": latency}},
        }
        self.cache, self.text = cache, text

    @property
    def parsed(self):
        return Parsed(Design(**self.fields), self.text, self.cache)

    def apply(self, kind, subject):
        self.text = apply_move(self.parsed, kind, subject)
        return self.text

    def assert_proved(self, **parameters):
        design = Design(**self.fields, parameters=parameters)
        judge = Judge(design, BuiltinFlow(self.cache, NANGATE45), self.cache)
        verdict = judge.source(self.text).verdict
        assert verdict.accepted, f"{verdict.reason}\n{self.text}"
        assert verdict.proof == "proved"


@pytest.fixture
def bench(cache):
    return lambda text, **contract: Bench(cache, text, **contract)
