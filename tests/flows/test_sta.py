import pytest

from evoharness.eda_flow.flows.builtin.sta import slowest_paths
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.netlists.netlist import Gate, Netlist
from evoharness.eda_flow.tools import opensta
from evoharness.eda_flow.tools.process import ToolError, ToolRun
from tests.flows.circuits import CONSTRAINTS

CHAIN = Netlist(
    top="top",
    ports=(Port("a", bits=(2,), direction="input"), Port("y", bits=(4,), direction="output")),
    clock=None,
    reset=None,
    gates=(Gate("INV_X1", (2,), (3,)), Gate("INV_X1", (3,), (4,))),
    names={},
)


def test_a_wires_load_slows_its_path():
    (bare,), (loaded,) = (
        slowest_paths(CHAIN, {}, NANGATE45, CONSTRAINTS),
        slowest_paths(CHAIN, {3: 20.0}, NANGATE45, CONSTRAINTS),
    )
    assert list(bare.arrivals_ns) == [2, 3, 4]
    assert 0.2 < bare.period_ns < 0.22
    assert 0.03 < loaded.period_ns - bare.period_ns < 0.07


def test_a_load_on_an_unknown_net_is_a_tool_error():
    with pytest.raises(ToolError, match="n99"):
        slowest_paths(CHAIN, {99: 1.0}, NANGATE45, CONSTRAINTS)


def test_an_error_is_not_excused_by_the_slack_that_follows(monkeypatch):
    broken = CHAIN.numbered_verilog(NANGATE45.library).replace("INV_X1 g1", "NO_SUCH_CELL g1")
    monkeypatch.setattr(Netlist, "numbered_verilog", lambda *_: broken)
    with pytest.raises(ToolError, match="NO_SUCH_CELL"):
        slowest_paths(CHAIN, {}, NANGATE45, CONSTRAINTS)


@pytest.mark.parametrize(
    "report",
    [
        "Error: anything\nStartpoint: n2\n 0.5000 slack (MET)\nend of script\n",
        "Startpoint: n2\n 0.5000 slack (MET)\n",
        "Startpoint: n2\n INF slack (MET)\nend of script\n",
    ],
)
def test_a_doubtful_report_is_never_a_score(report, monkeypatch):
    monkeypatch.setattr(opensta, "run_on_files", lambda *_: ToolRun(0, report, 0.0, False))
    with pytest.raises(ToolError):
        slowest_paths(CHAIN, {}, NANGATE45, CONSTRAINTS)
