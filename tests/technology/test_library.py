import gc
import itertools
import pickle
import re
from dataclasses import replace

import pytest

from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.checks import check_netlist
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.liberty import parse_function
from evoharness.eda_flow.technology.library import Library
from evoharness.errors import UsageError
from tests.flows.circuits import ACCUMULATOR, design_of
from tests.technology.toy import liberty, toy


def described(library):
    return {
        name: (
            cell.role,
            cell.area_um2,
            cell.inputs,
            cell.inputs_ff,
            cell.truth_tables,
            *library.arcs(name),
        )
        for name, cell in library.cells.items()
        if cell.outputs
    }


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
    library = Library("same", respell(NANGATE45.read_liberty()), ())
    gc.collect()
    assert len(library.cells) > 100
    assert described(library) == described(NANGATE45.library)


def test_a_subset_reads_back_the_same():
    names = ["DFFRS_X1", "FA_X1", "MUX2_X2"]
    subset = Library("subset", NANGATE45.library.subset(names).encode(), ())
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
    ],
    ids=["empty", "a comment", "Verilog", "cut short", "an unknown unit", "no cells"],
)
def test_a_file_that_is_no_library_is_refused(text, reason):
    with pytest.raises(UsageError, match=f"Liberty file of mine.*{reason}"):
        Library("mine", text, ())


def test_roles_and_the_order_of_pins_come_from_functions():
    library = toy().library
    assert [cell.name for cell in library.with_role(Role.BUFFER)] == [f"repeat_{n}" for n in "124"]
    assert library.cells["odd_1"].role is Role.XOR
    assert library.with_role(Role.FULL_ADDER)[0].outputs == ("high", "low")
    assert library.with_role(Role.FLIP_FLOP, "preset")[0].inputs == ("d", "wipe", "tick")
    assert [cell.name for cell in library.sizes("neither_2")] == [f"neither_{n}" for n in "124"]
    with pytest.raises(UsageError, match="toy has no multiplexer"):
        library.with_role(Role.MUX)


def test_cells_that_are_not_plain_logic_have_no_role():
    unusual = {"DLH_X1", "SDFF_X1", "TBUF_X1", "TLAT_X1", "CLKGATE_X1"}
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
    assert judged(toy(slowness=3), cache).timing.period_ns > 2 * timing.period_ns
    assert judged(replace(toy(), wire_ff_per_um=3.0), cache).timing.period_ns > timing.period_ns


def test_a_technology_travels_without_its_library():
    assert NANGATE45.library.cells
    sent = pickle.dumps(NANGATE45)
    assert len(sent) < 1000
    assert pickle.loads(sent) == NANGATE45
