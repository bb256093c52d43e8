import csv

from evoharness.eda_flow.design import load_design, read_source
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.checks import check_proof, check_source
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from tests.gate.bench import CASES, whole_gate


def cases(expected):
    with (CASES / "cases.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["expected"] == expected]
    assert rows
    return [(row, read_source(CASES / row["file"])) for row in rows]


def test_every_legal_case_is_proved_with_no_hint_at_its_listed_latency(cache):
    design = load_design("mac_array")
    for row, source in cases("accept"):
        verdict = check_proof(design, check_source(design, source, cache), "", cache)
        assert verdict.proof == "proved", verdict.reason
        assert verdict.latency == {"S": int(row["S"]), "D": int(row["D"])}, verdict.reason


def test_the_slowest_legal_case_passes_the_whole_gate(cache):
    _, source = max(cases("accept"), key=lambda case: int(case[0]["D"]))
    verdict = whole_gate(load_design("mac_array"), source, cache)
    assert verdict.accepted, verdict.reason


def test_every_wrong_case_is_refused(cache):
    design = load_design("mac_array")
    wrong = cases("reject")
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    assert not [row["file"] for row, source in wrong if judge.source(source).verdict.accepted]
