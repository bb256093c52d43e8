import csv

from evoharness.eda_flow.design import load_design, read_source
from evoharness.eda_flow.gate.checks import check_source
from tests.gate.bench import CASES, whole_gate


def cases(expected):
    with (CASES / "cases.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["expected"] == expected]
    assert rows
    return [(row, read_source(CASES / row["file"])) for row in rows]


def test_every_legal_case_has_its_listed_latency(cache):
    for row, source in cases("accept"):
        verdict = check_source(load_design("mac_array"), source, cache)
        assert verdict.latency == {"S": int(row["S"]), "D": int(row["D"])}, verdict.reason


def test_the_slowest_legal_case_passes_the_whole_gate(cache):
    _, source = max(cases("accept"), key=lambda case: int(case[0]["D"]))
    verdict = whole_gate(load_design("mac_array"), source, cache)
    assert verdict.accepted, verdict.reason


def test_every_wrong_case_is_refused(cache):
    design = load_design("mac_array")
    wrong = cases("reject")
    assert not [row["file"] for row, source in wrong if whole_gate(design, source, cache).accepted]
