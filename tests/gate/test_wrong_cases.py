"""Candidates that random simulation in two values takes for right."""

import re
from pathlib import Path

import pytest

from evoharness.eda_flow.design import load_design, read_source
from tests.gate.bench import whole_gate

CASES = Path(__file__).with_name("wrong_cases")
REASONS = {
    "async_pins": "set or reset asynchronously",
    "carry_save_clear": r"not proved.*`acc\[20\]`|wrong in a rare case",
    "compare_value": r"not proved.*`id` = 24'heffff, `skip` = 1'h0",
    "initial_value": "`y` is 12'h000, wanted",
    "signed_port": "output signed",
    "tristate": "always driven",
    "watchdog": r"not proved.*`bark`.*`cnt` = 20'h7a11f",
    "x_blind": "`y` is 16'h0000, wanted",
    "x_divider": "`y` is 9'h",
    "x_timestamp": "`elapsed` showed what the baseline cannot",
}


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir() if path.is_dir()))
def test_the_candidate_is_refused_and_its_baseline_proved(name, cache):
    design = load_design(CASES / name)
    own = whole_gate(design, design.baseline, cache)
    assert (own.accepted, own.proof, own.warnings) == (True, "proved", ()), own.reason
    verdict = whole_gate(design, read_source(CASES / name / "bad.v"), cache)
    assert not verdict.accepted
    assert re.search(REASONS[name], verdict.reason), verdict.reason
