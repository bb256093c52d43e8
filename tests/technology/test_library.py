import gc
import gzip
import itertools
import pickle
import re
from dataclasses import replace

import pytest

from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.gate.checks import check_netlist
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.nangate45 import NANGATE45, liberty_path
from evoharness.eda_flow.technology.catalogue import read_catalogue
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.liberty import parse_function
from evoharness.eda_flow.technology.library import Library
from evoharness.errors import UsageError
from tests.flows.circuits import ACCUMULATOR, design_of
from tests.technology.toy import LOGIC, liberty, toy


def described(library):
    return {
        name: (
            cell.role,
            cell.area_um2,
            cell.inputs,
            cell.inputs_ff,
            cell.truth_tables,
            *cell.arcs,
        )
        for name, cell in library.cells.items()
        if cell.outputs
    }


def library_of(text):
    return Library(read_catalogue({"mine": text}))


def judged(technology, cache):
    return Judge(design_of(ACCUMULATOR), BuiltinFlow(cache, technology), cache).check(ACCUMULATOR)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a + b c", lambda a, b, c: a | b & c),
        ("a & b ^ c", lambda a, b, c: a & (b ^ c)),
        ("!a * b | c'", lambda a, b, c: (not a) & b | (not c)),
        ("(a+b)'(c)", lambda a, b, c: (not a | b) & c),
        ("!(a !b) & 1 + 0", lambda a, b, c: not a & (not b)),
    ],
)
def test_a_function_follows_the_precedence_of_liberty(text, meaning):
    function = parse_function(text, ("a", "b", "c"))
    for row in itertools.product((0, 1), repeat=3):
        assert function(Aig(), *row) == meaning(*row)


@pytest.mark.parametrize("text", ["", "a +", "(a", "a)", "d", "__import__('os')", "a $ b"])
def test_anything_else_is_no_function(text):
    with pytest.raises(ValueError):
        parse_function(text, ("a", "b"))


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace(b"cell (", b"cell("),
        lambda text: re.sub(rb"[ \t]+", b" ", text),
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: re.sub(rb"(cell|pin) \((\w+)\)", rb'\1 ("\2")', text),
    ],
    ids=["no space", "no tabs", "from Windows", "quoted names"],
)
def test_the_layout_of_the_text_makes_no_difference(respell):
    library = library_of(respell(liberty_path().read_bytes()))
    gc.collect()
    assert len(library.cells) > 100
    assert described(library) == described(NANGATE45.library)


def test_a_subset_reads_back_the_same():
    # The inverters set the slew at which all tables are read.
    inverters = [name for name in NANGATE45.library.cells if name.startswith("INV_")]
    names = ["DFFRS_X1", "FA_X1", "MUX2_X2", "SDFFR_X1", *inverters]
    subset = library_of(NANGATE45.library.subset(names).encode())
    assert described(subset) == {name: described(NANGATE45.library)[name] for name in names}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (b"", "library group"),
        (b"/* nothing */", "library group"),
        (b"module top; endmodule", "line 1"),
        (liberty()[:5000], "Syntax error"),
        (liberty().replace(b"1ps", b"1 fortnight"), "fortnight"),
        (b"library(empty){capacitive_load_unit(1,ff);}", "no cells"),
        (gzip.compress(liberty())[:500], "ended before"),
        (liberty().replace(b"lu_table_template(t)", b"lu_table_template(u)"), "template named t"),
        (liberty().replace(b'values("', b'values("1,'), "reshape"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_library_is_refused(text, reason):
    with pytest.raises(UsageError, match=f"Liberty file mine.*{reason}"):
        library_of(text)


def test_roles_and_the_order_of_pins_come_from_functions():
    library = toy().library
    assert [cell.name for cell in library.with_role(Role.BUFFER)] == [f"repeat_{n}" for n in "124"]
    assert library.cells["odd_1"].role is Role.XOR
    assert library.with_role(Role.FULL_ADDER)[0].outputs == ("high", "low")
    assert library.flip_flop([1])[0].inputs == ("d", "wipe", "tick")
    assert [cell.name for cell in library.sizes("neither_2")] == [f"neither_{n}" for n in "124"]
    assert not library.with_role(Role.MUX)


def test_cells_that_are_not_plain_logic_have_no_role():
    unusual = {"DLH_X1", "TBUF_X1", "TLAT_X1", "CLKGATE_X1"}
    assert unusual <= NANGATE45.library.names - NANGATE45.library.cells.keys()


def test_the_flow_and_the_gate_work_in_the_technology_that_they_are_given(cache):
    result = judged(toy(), cache)
    assert result.verdict.accepted, result.verdict.reason
    used = set(re.findall(r"(?m)^(\w+) \w+ \(\.", result.timing.netlist))
    assert {"hold_1", "hold0_1"} <= used <= toy().library.names
    design, netlist = design_of(ACCUMULATOR), result.timing.netlist
    assert not check_netlist(design, result.verdict, netlist, NANGATE45, cache).accepted


def test_units_change_no_figure_and_one_cache_keeps_libraries_apart(cache):
    timing = judged(toy(), cache).timing
    in_other_units = judged(toy(ps_per_unit=1000, ff_per_unit=1), cache).timing
    assert in_other_units.period_ns == pytest.approx(timing.period_ns, rel=0.01)
    assert judged(replace(toy(), wire_ff_per_um=3.0), cache).timing.period_ns > timing.period_ns


BOTH_RESETS = """
module top(input clk, input rst, input [2:0] a, output [2:0] y, output [1:0] fixed);
  reg [2:0] total, held;
  always @(posedge clk) held <= a;
  always @(posedge clk or negedge rst) if (!rst) total <= 5; else total <= total + held;
  assign y = total, fixed = 2;
endmodule"""
GATES = {name: LOGIC[name] for name in ("repeat", "flip", "not_both", "neither")}
CLEAR, PRESET = 'clear:"!wipe";', 'preset:"!fill";'


@pytest.mark.parametrize(
    ("flip_flop", "logic"),
    [
        (("d", 'clear:"wipe";preset:"fill";', "s"), LOGIC),
        (("d", CLEAR, "s"), GATES),
        (("d", 'preset:"fill";', "s_n"), GATES | {"both": {"o": "1", "z": "0"}}),
        (("!d", CLEAR + PRESET, "s"), GATES),
        (("scan scan_in + !scan d", CLEAR + PRESET, "s"), GATES),
        (("load d + !load s", CLEAR, "!s"), LOGIC),
    ],
    ids=["active high", "only a clear", "inverted output", "inverted data", "scan", "enable"],
)
def test_any_kind_of_flip_flop_gives_a_netlist_that_is_proved(flip_flop, logic, cache):
    flow = BuiltinFlow(cache, toy(flip_flops={"only": flip_flop}, logic=logic))
    judge = Judge(design_of(BOTH_RESETS), flow, cache)
    verdict = judge.deep(judge.tier1(BOTH_RESETS)).verdict
    assert verdict.accepted
    assert verdict.reason.endswith("Its netlist is proved to match it.")


def test_a_library_with_no_asynchronous_pins_serves_only_a_design_that_needs_none(cache):
    flow = BuiltinFlow(cache, toy(flip_flops={"only": ("d", "", "s")}))
    synchronous = BOTH_RESETS.replace(" or negedge rst", "")
    assert "only_" in flow.tier1(design_of(synchronous), synchronous).netlist
    with pytest.raises(DesignFault, match="no rising-edge flip-flop with an asynchronous"):
        flow.tier1(design_of(BOTH_RESETS), BOTH_RESETS)


@pytest.mark.parametrize("layout", ["transposed", "in the template", "two by two", "only loads"])
def test_the_shape_of_the_tables_does_not_change_a_cells_strength(layout):
    (arc,) = toy(layout=layout).library.cells["repeat_2"].arcs
    assert arc.ns_per_ff == pytest.approx(0.002 + 0.25 * 0.0025)
    # 10 ps and an eighth of the usual slew, less what its own sharper edge saves the next cell.
    assert arc.intrinsic_ns == pytest.approx(0.006, abs=0.002)


def test_marked_cells_and_cells_with_no_delay_are_never_chosen():
    text = liberty().replace(b"cell(neither_1){", b"cell(neither_1){dont_use:true;")
    text = text.replace(b"cell(neither_2){", b"cell(neither_2){is_isolation_cell:true;")
    free = b'cell(free){area:1;pin(p){direction:input;}pin(o){direction:output;function:"p";}}'
    macro = b"cell(ram){area:900;bus(q){direction:output;}pin(clk){direction:input;}}"
    library = library_of(text[:-1] + free + macro + b"}")
    assert [cell.name for cell in library.sizes("neither_1")] == ["neither_4"]
    assert library.names - library.cells.keys() == {"free", "ram"}


def test_every_time_follows_the_librarys_own_speed(cache):
    fast, slow = toy(), toy(slowness=10)
    assert slow.times.io_delay_ns == pytest.approx(10 * fast.times.io_delay_ns, rel=0.02)
    assert slow.times.setup_ns == pytest.approx(0.3)
    before, after = judged(fast, cache).timing, judged(slow, cache).timing
    assert after.period_ns == pytest.approx(10 * before.period_ns, rel=0.02)


def test_a_technology_travels_without_its_library():
    assert NANGATE45.library.cells
    sent = pickle.dumps(NANGATE45)
    assert len(sent) < 1000
    assert pickle.loads(sent) == NANGATE45
