import pytest

from evoharness.eda_flow.flows.builtin.netlist import Gate, Netlist, Port
from evoharness.eda_flow.flows.builtin.sta import read_report, slowest_paths
from evoharness.eda_flow.tools.process import ToolError

CHAIN = Netlist(
    top="top",
    ports=(Port("a", True, (0, 0), (2,)), Port("y", False, (0, 0), (4,))),
    clock=None,
    reset=None,
    gates=(Gate("INV_X1", (2,), (3,)), Gate("INV_X1", (3,), (4,))),
    names={},
)


def test_a_wires_load_slows_its_path():
    (bare,), (loaded,) = slowest_paths(CHAIN, {}), slowest_paths(CHAIN, {3: 20.0})
    assert list(bare.arrivals_ns) == [2, 3, 4]
    assert 0.2 < bare.period_ns < 0.22
    assert 0.03 < loaded.period_ns - bare.period_ns < 0.07


def test_a_load_on_an_unknown_net_is_a_tool_error():
    with pytest.raises(ToolError, match="n99"):
        slowest_paths(CHAIN, {99: 1.0})


def test_an_error_is_not_excused_by_the_slack_that_follows(monkeypatch):
    broken = CHAIN.numbered_verilog().replace("INV_X1 g1", "NO_SUCH_CELL g1")
    monkeypatch.setattr(Netlist, "numbered_verilog", lambda _: broken)
    with pytest.raises(ToolError, match="NO_SUCH_CELL"):
        slowest_paths(CHAIN, {})


@pytest.mark.parametrize(
    "report",
    [
        "Error: anything\nStartpoint: n2\n 0.5000 slack (MET)\nend of report\n",
        "Startpoint: n2\n 0.5000 slack (MET)\n",
        "Startpoint: n2\n INF slack (MET)\nend of report\n",
    ],
)
def test_a_doubtful_report_is_never_a_score(report):
    with pytest.raises(ToolError):
        read_report(report, CHAIN)
