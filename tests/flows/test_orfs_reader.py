"""The reader, on recorded runs and on damaged copies of them."""

import json
from pathlib import Path

import pytest

from evoharness.eda_flow.flows.orfs.reader import collect, logged_cpu_s, read_reports
from evoharness.eda_flow.flows.timing import PORT, DesignFault
from evoharness.eda_flow.tools.process import ToolError

RUNS = Path(__file__).with_name("orfs_runs")


@pytest.fixture
def job():
    """The run that met its period of 0.6667 ns."""
    return collect(RUNS / "met")


def set_metric(job, name, key, value):
    job[name] = json.dumps(json.loads(job[name]) | {key: value})


def test_a_met_run_gives_its_register_path_and_not_reset_recovery(job):
    reports = read_reports(job, 0.6667)
    assert reports.fmax_mhz == pytest.approx(1520, abs=0.5)
    (path,) = reports.paths
    assert (path.start, path.end) == ("unit[6].term[7]", "unit[6].total[23]")
    assert [(s.cell, s.fanout) for s in path.steps[:2]] == [("DFFR_X2", 5), ("BUF_X2", 1)]
    assert (path.steps[0].arrival_ns, path.steps[-1].arrival_ns) == (0.15, 0.63)


def test_a_missed_run_counts_the_path_from_its_ports():
    reports = read_reports(collect(RUNS / "missed"), 0.62)
    assert reports.fmax_mhz == pytest.approx(1309, abs=0.5)
    assert (reports.area_um2, reports.cells, reports.hold_slack_ns) == (12252.8, 7296, 0.060059)
    assert [path.end for path in reports.paths] == ["unit[0].term[7]", "out[12]"]
    first = reports.paths[0].steps[0]
    assert (first.name, first.cell, first.arrival_ns) == (reports.paths[0].start, PORT, 0.1)
    assert logged_cpu_s(collect(RUNS / "missed")) == pytest.approx(523, abs=5)


def test_a_syntax_error_is_the_designs_fault():
    with pytest.raises(DesignFault, match=r"mac_array.v:33: ERROR: syntax error"):
        read_reports(collect(RUNS / "syntax_error"), 0.6667)


def test_a_drc_violation_is_the_designs_fault(job):
    set_metric(job, "5_2_route.json", "detailedroute__route__drc_errors", 3)
    with pytest.raises(DesignFault, match="3 DRC violations"):
        read_reports(job, 0.6667)


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("[ERROR GRT-0116] Global routing finished with congestion.", DesignFault),
        ("[ERROR DPL-0038] Utilization greater than 100%, impossible to legalize", DesignFault),
        ("[ERROR STA-0001] cannot read file cells.lib.", ToolError),
        ("Signal 11 received", ToolError),
    ],
)
def test_a_stopped_flow_is_blamed_by_its_error(line, outcome):
    with pytest.raises(outcome):
        read_reports({"5_1_grt.log": line}, 0.6667)


@pytest.mark.parametrize("name", ["5_2_route.json", "6_report.json", "6_finish.rpt"])
def test_a_missing_or_cut_file_is_the_tools_fault(job, name):
    job[name] = job[name][:200]
    with pytest.raises(ToolError, match=name):
        read_reports(job, 0.6667)
    del job[name]
    with pytest.raises(ToolError, match=name):
        read_reports(job, 0.6667)


@pytest.mark.parametrize("slack", [None, "N/A", float("nan"), float("inf"), 1e39])
def test_a_slack_that_is_no_measurement_is_never_a_score(job, slack):
    set_metric(job, "6_report.json", "finish__timing__setup__ws", slack)
    with pytest.raises(ToolError):
        read_reports(job, 0.6667)
