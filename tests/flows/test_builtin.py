import math
import pickle
import re

import pytest

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Reset, load_design, read_source
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.timing import PORT, DesignFault, FlowSettings
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.versions import tool_versions
from tests.flows.circuits import ACCUMULATOR, design_of
from tests.gate.bench import CASES

needs_placer = pytest.mark.skipif(not tool_versions()["coloquinte"], reason="no placer")


@pytest.fixture
def measure(cache):
    def run(source, **fields):
        return BuiltinFlow(cache, NANGATE45).tier2(
            design_of(source, **fields), source, FlowSettings()
        )

    return run


@needs_placer
def test_tier_2_places_every_cell_and_is_called_an_estimate(measure):
    timing = measure(ACCUMULATOR)
    assert (timing.flow, timing.label) == ("builtin", "placed estimate")
    assert len(timing.placement) == timing.cells == len(re.findall(r"_X\d+ ", timing.netlist))
    assert sum(is_register for _, _, is_register in timing.placement) == 24
    side_um = math.sqrt(timing.area_um2 / 0.4) + 5
    assert all(0 <= x <= side_um and 0 <= y <= side_um for x, y, _ in timing.placement)
    assert len({(x, y) for x, y, _ in timing.placement}) > timing.cells / 2


def test_paths_are_worst_first_and_in_the_sources_names(measure):
    timing = measure(ACCUMULATOR)
    periods = [path.period_ns for path in timing.paths]
    assert periods == sorted(periods, reverse=True)
    assert periods[0] == timing.period_ns
    worst = timing.paths[0]
    assert re.fullmatch(r"(total|held)\[\d+\]", worst.start)
    assert re.fullmatch(r"total\[(8|9|1\d)\]", worst.end)
    assert worst.steps[-1].name == f"next_{worst.end}"
    arrivals = [step.arrival_ns for step in worst.steps]
    assert arrivals == sorted(arrivals)


def test_the_target_does_not_change_the_figure(tmp_path):
    slow, fast = (
        BuiltinFlow(Cache(tmp_path / str(mhz)), NANGATE45).tier2(
            design_of(ACCUMULATOR, target_mhz=mhz), ACCUMULATOR, FlowSettings()
        )
        for mhz in (100, 9000)
    )
    assert slow == fast


def test_renaming_signals_does_not_change_the_figure(measure):
    source = """
    module top(input clk, input [5:0] P, Q, R, input pick, output reg [11:0] out);
      reg [5:0] AA, BB, CC;
      wire [11:0] MM = AA * BB;
      always @(posedge clk) {AA, BB, CC} <= {P, Q, R};
      always @(posedge clk) if (pick && AA != CC) out <= MM + CC + out;
    endmodule"""
    names = {"AA": "zebra", "BB": "a", "CC": "Y", "MM": "b_2", "P": "z", "Q": "y", "R": "x"}
    renamed = re.sub(r"\b[A-Z]+\b", lambda name: names[name[0]], source)
    first, second = measure(source), measure(renamed)
    assert (first.period_ns, first.area_um2) == (second.period_ns, second.area_um2)


@pytest.mark.parametrize(
    ("body", "features"),
    [
        ("always @(posedge clk) r <= a * a;", (1, 0, 0)),
        ("reg [7:0] s; always @(posedge clk) s <= a; always @* r = s * s;", (0, 1, 0)),
        ("always @(posedge clk) r <= r + 8'd37;", (0, 0, 1)),
        ("always @(posedge clk) if (a[0]) r <= a * a;", (1, 0, 0)),
        (
            "reg [7:0] s; always @(posedge clk) {s, r} <= {r ^ {a[0], r[7:1]}, s * s};",
            (0, 0, 1),
        ),
        ("reg [7:0] s; always @(posedge clk) {s, r} <= {a, s * s};", (0, 0, 0)),
    ],
)
def test_features_say_where_the_slow_path_lies(measure, body, features):
    ports = "input clk, input [7:0] a, output [7:0] y"
    found = measure(f"module top({ports}); reg [7:0] r; {body} assign y = r; endmodule").features
    assert (found["at_input"], found["at_output"], found["in_loop"]) == features
    assert found["logic_depth"] >= 3
    assert sum(v for k, v in found.items() if k.startswith("share_")) == pytest.approx(1, abs=0.01)


def test_a_wire_from_port_to_port_pays_both_delays_and_two_buffers(measure):
    timing = measure("module top(input a, output y); assign y = a; endmodule")
    assert 0.02 < timing.period_ns - 2 * NANGATE45.times.io_delay_ns < 0.06
    assert (timing.paths[0].start, timing.paths[0].end) == ("a", "y")
    assert timing.paths[0].steps[0].cell == PORT


def test_recovery_from_the_reset_port_is_not_the_critical_path(measure):
    source = """
    module top(input clk, input rst, input a, output y);
      reg [599:0] line;
      always @(posedge clk or posedge rst) if (rst) line <= 0; else line <= {line, a};
      assign y = line[599];
    endmodule"""
    timing = measure(source, reset=Reset(name="rst", active_low=False, asynchronous=True))
    assert "rst" not in {path.start for path in timing.paths}
    assert timing.period_ns < 0.25


def test_logic_that_drives_an_asynchronous_pin_is_timed(measure):
    timing = measure("""
    module top(input clk, input [7:0] a, input d, output reg y);
      reg [7:0] r;
      wire [7:0] square = r * r;
      wire wipe = square[7];
      always @(posedge clk) r <= a;
      always @(posedge clk or posedge wipe) if (wipe) y <= 0; else y <= d;
    endmodule""")
    assert timing.paths[0].end.startswith("cut_y_control")
    assert timing.features["logic_depth"] >= 4


@pytest.mark.parametrize(("attribute", "registers"), [("", 2), ("(* keep *)", 101)])
def test_copies_of_a_register_are_merged_unless_kept_and_then_buffered(
    measure, attribute, registers
):
    timing = measure(f"""
    module top(input clk, input a, output reg [99:0] copies);
      reg first;
      always @(posedge clk) first <= a;
      {attribute} always @(posedge clk) copies <= {{100{{first}}}};
    endmodule""")
    assert timing.netlist.count("DFF_") == registers
    assert timing.period_ns < 0.32


def test_registers_in_a_kept_module_are_not_merged(measure):
    timing = measure("""
    (* keep_hierarchy *) module copy(input clk, input d, output reg q);
      always @(posedge clk) q <= d;
    endmodule
    module top(input clk, input a, output [1:0] y);
      copy first(clk, a, y[0]), second(clk, a, y[1]);
    endmodule""")
    assert timing.netlist.count("DFF_") == 2


SAME_BEHAVIOUR = {
    "parameters": (
        """module top #(parameter W = 2, K = 1) (input [W-1:0] a, output [2*W-1:0] y);
             assign y = a * K; endmodule""",
        {"parameters": {"W": 5, "K": 11}},
    ),
    "synchronous reset": (
        """module top(input clk, input rst, input [3:0] a, output reg [3:0] y);
             always @(posedge clk) if (rst) y <= 5; else if (a[0]) y <= y - a; endmodule""",
        {"reset": Reset(name="rst", active_low=False, asynchronous=False)},
    ),
    "asynchronous set and clear": (
        """module top(input clk, input rst, input [3:0] a, output reg [3:0] y, output reg up);
             always @(posedge clk or negedge rst) if (!rst) y <= 9; else y <= y + a;
             always @(posedge clk or negedge rst) if (!rst) up <= 0; else up <= 1; endmodule""",
        {},
    ),
    "memories": (
        """module top(input clk, input we, input [1:0] i, j, input [3:0] d, output reg [3:0] y);
             reg [3:0] ram [0:3]; reg [3:0] rom [0:3];
             initial begin rom[0] = 3; rom[1] = 9; rom[2] = 6; rom[3] = 15; end
             always @(posedge clk) begin if (we) ram[i] <= d; y <= ram[j] ^ rom[i]; end
           endmodule""",
        {},
    ),
    "odd ports": (
        r"""module top(input [1:4] up, input [5:3] \a.b , input unused, input _n2,
                       output [2:0] _g0, output [0:0] one, output [1:0] twice, output zero);
              assign _g0 = up[1:3] + \a.b ; assign one = 1; assign zero = 0;
              assign twice = {2{_n2 ^ up[4]}}; endmodule""",
        {},
    ),
    "hierarchy and every operator": (
        """(* keep_hierarchy *) module half(input [5:0] a, b, output [5:0] y);
             assign y = b[0] ? a / (b | 6'd1) : (a >> b[2:1]) - (a << b[5:4]); endmodule
           module top(input [5:0] a, b, output [5:0] y, output z);
             half inner(a, b, y); assign z = (a > b) ~^ (^a) ^ (a % 6'd5 == 2); endmodule""",
        {},
    ),
}


@pytest.mark.parametrize("case", SAME_BEHAVIOUR)
def test_the_netlist_behaves_as_the_source(cache, case):
    source, fields = SAME_BEHAVIOUR[case]
    judge = Judge(design_of(source, **fields), BuiltinFlow(cache, NANGATE45), cache)
    verdict = judge.tier2(judge.tier1(source)).verdict
    assert verdict.accepted, verdict.reason


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("assign y = ;", "Line 1 .*expected expression"),
        ("missing inner (); assign y = a;", "missing"),
        ("wire w = a ^ (y & clk); assign y = ~w;", "loop"),
        ("assign y = 1;", "no path"),
    ],
)
def test_what_cannot_be_timed_is_the_designs_fault(measure, body, reason):
    with pytest.raises(DesignFault, match=reason):
        measure(f"module top(input clk, input a, output y); {body} endmodule")


def test_with_no_placer_the_flow_ends_at_tier_1_under_another_name(cache, monkeypatch):
    monkeypatch.setitem(tool_versions(), "coloquinte", None)
    flow = pickle.loads(pickle.dumps(BuiltinFlow(cache, NANGATE45)))
    timing = flow.tier2(design_of(ACCUMULATOR), ACCUMULATOR, FlowSettings())
    assert flow.name == timing.flow == "builtin-unplaced"
    assert (timing.label, timing.placement) == ("synthesis estimate", ())
    assert "coloquinte" not in flow.prepare()


@needs_placer
def test_a_looser_placement_spreads_the_cells(cache):
    def width_um(settings):
        timing = BuiltinFlow(cache, NANGATE45).tier2(design_of(ACCUMULATOR), ACCUMULATOR, settings)
        return max(x for x, _, _ in timing.placement) - min(x for x, _, _ in timing.placement)

    assert width_um(FlowSettings(0.1, 0.1)) > 2 * width_um(FlowSettings(0.9, 0.5))


@needs_placer
@pytest.mark.parametrize(
    ("name", "routed_mhz"), [("product_pipelined", 1309), ("carry_save", 1339)]
)
def test_the_estimate_is_within_a_tenth_of_the_routed_figure(cache, name, routed_mhz):
    source = read_source(CASES / f"ok_{name}.v")
    timing = BuiltinFlow(cache, NANGATE45).tier2(load_design("mac_array"), source, FlowSettings())
    assert timing.fmax_mhz == pytest.approx(routed_mhz, rel=0.1)


def test_a_module_named_like_a_library_cell_is_refused(cache):
    source = ACCUMULATOR + "module BUF_X1 (input A, output Z); assign Z = A; endmodule"
    judge = Judge(design_of(ACCUMULATOR), BuiltinFlow(cache, NANGATE45), cache)
    verdict = judge.tier1(source).verdict
    assert not verdict.accepted
    assert "`BUF_X1` has the name of a library cell" in verdict.reason
