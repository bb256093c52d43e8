"""The SDC files here are model-written."""

import re

import pytest

from evoharness.eda_flow.constraints import tcl
from evoharness.eda_flow.constraints.constraints import Driver, Point, PortDelay
from evoharness.eda_flow.constraints.objects import DesignNames
from evoharness.eda_flow.constraints.paths import all_spans
from evoharness.eda_flow.constraints.reader import read_sdc
from evoharness.eda_flow.constraints.times import Times
from evoharness.errors import UsageError

REGISTERS = ["mode", "u.acc[0]", "u.acc[1]", "lane[0].v.q", "mem[1][0]"]
DESIGN = DesignNames(
    "top",
    "clk",
    "rst",
    ["clk", "rst", "tck", "a[0]", "a[1]"],
    ["y[0]", "y[1]"],
    dict.fromkeys(REGISTERS, "clk"),
    [Point("data", "u.gate/CK"), Point("output", "u.gate/GCK")],
)
TIMES = Times(0.1, 0.01, 0.09, 0.04)
CLOCK = "create_clock -period 10 [get_ports clk]\n"


def read(text, times=TIMES):
    return read_sdc(text, DESIGN, times)


def delays(of_ports):
    return {bit: [delay.max_ns for delay in given] for bit, given in of_ports.items()}


def test_tcl_as_people_write_it():
    constraints = read(r"""
        # A comment with a { in it
        current_design top
        set sdc_version 2.1; set period 4.0
        set clk_port [get_port clk]
        proc share {part} { return [expr {$::period * $part}] }
        create_clock -name core -per $period \
            $clk_port  ;# the only one
        set others [lsearch -inline -all -not -exact [all_inputs] $clk_port]
        set_input_delay [share 0.25] -clock core $others
        set index [lsearch [all_inputs] [get_ports rst]]
        set_input_delay 2 -clock [get_clocks c*] [lreplace [all_inputs] 0 $index]
        set_input_delay 3 -clock core [remove_from_collection [all_inputs] {clk rst tck a[0]}]
        foreach_in_collection port [all_outputs] {
            if {[get_object_name $port] eq {y[0]}} { set_output_delay -0.5 -clock core $port }
        }
        set_output_delay -max [expr [get_property [get_clocks core] period] / 8] [get_ports y[1]]
        puts "Error: only a message"
    """)
    assert (constraints.clock.name, constraints.clock.period_ns) == ("core", 4)
    assert delays(constraints.inputs) == {"rst": [1], "tck": [2], "a[0]": [2], "a[1]": [3]}
    assert delays(constraints.outputs) == {"y[0]": [-0.5], "y[1]": [0.5]}
    assert not constraints.notes


def test_a_delay_replaces_another_unless_it_is_added():
    constraints = read(f"""{CLOCK}
        set_input_delay 5 -clock clk a*
        set_input_delay -max 1 -clock clk {{a[*]}}
        set_input_delay -min 0.5 -clock clk a
        set_input_delay 2 -clock clk -clock_fall -add_delay a[1]""")
    rising, falling = PortDelay("clk", False, 1, 0.5), PortDelay("clk", True, 2, 2)
    assert (constraints.inputs["a[0]"], constraints.inputs["a[1]"]) == (
        (rising,),
        (rising, falling),
    )
    assert delays(constraints.outputs) == {"y[0]": [0.1], "y[1]": [0.1]}
    assert "no delay to rst, tck, y," in constraints.notes[-1]


def test_the_units_are_the_librarys_unless_the_file_sets_others():
    text = "create_clock -period 500 clk; set_load 2 y; set_input_transition 10 a"
    in_ps = read(text, Times(0.1, 0.01, 0.09, 0.04, ns_per_unit=1e-3, ff_per_unit=1e3))
    assert (in_ps.clock.period_ns, in_ps.loads_ff["y[0]"]) == (0.5, 2000)
    assert in_ps.drivers["a[0]"] == Driver(0.01)
    assert read(f"set_units -time ps -capacitance 1.0pF -voltage V\n{text}").clocks == in_ps.clocks


def test_a_register_answers_to_the_names_that_tools_give_it():
    both = ["u.acc[0]", "u.acc[1]"]
    queries = {
        "get_cells u/acc_reg*": both,
        "get_cells u/acc_reg": both,
        "get_cells {u/acc_reg[1]}": both[1:],
        "get_cells u/acc_reg_0_": both[:1],
        "get_cells u_acc_reg[*]": both,
        r"get_cells {u.acc\[1\]$_DFF_P_}": both[1:],
        "get_cells -hier acc_reg*": both,
        "get_cells -hier -filter {NAME =~ *mode* && IS_SEQUENTIAL}": ["mode"],
        r"get_cells -regexp {u/acc_reg\[[1-3]\]}": both[1:],
        "get_pins {lane[0].v/q_reg/CP}": ["lane[0].v.q"],
        "get_pins {mem_reg[1][*]/Q}": ["mem[1][0]"],
        "get_pins u/gate/GCK": ["u.gate/GCK"],
    }
    lines = (f"set_false_path -from [{q}] -to [get_clocks v{n}]" for n, q in enumerate(queries))
    clocks = "".join(f"create_clock -name v{n} -period 10\n" for n in range(len(queries)))
    exceptions = read(CLOCK + clocks + "\n".join(lines)).exceptions
    assert [[point.name for point in e.starts] for e in exceptions] == list(queries.values())


@pytest.mark.parametrize(
    ("text", "cycles"),
    [
        ("create_clock -name v -period 10", {1}),
        ("create_clock -name v -period 10 -waveform {2.5 7.5}", {0.75, 1}),
        ("create_clock -name v -period 3.333", {1 / 3, 1}),
        ("create_generated_clock -name v -source clk -divide_by 2 mode_reg/Q", {1}),
        ("create_generated_clock -name v -source u/gate/CK -invert u/gate/GCK", {0.5, 1}),
    ],
)
def test_a_path_from_another_clock_has_the_time_between_their_closest_edges(text, cycles):
    constraints = read(f"{CLOCK}{text}\nset_input_delay 1 -clock v a")
    assert {span.cycles for span in all_spans(constraints)} == cycles


def test_what_changes_no_figure_is_named():
    notes = read(f"""{CLOCK}set_max_fanout 8 [current_design]
        set_clock_uncertainty -hold 0.1 clk
        set_multicycle_path 1 -hold -to mode_reg
        set_false_path -from [get_ports -quiet scan_*] -to y
        create_clock -period 33 tck
        set_max_delay 3 -datapath_only -from [get_clocks tck] -to [get_clocks clk]""").notes
    named = ["2, set_max_fanout", "3, set_clock_unc", "4, set_multicycle", "5, get_ports: `scan_*`"]
    named += ["5, set_false_path: ignored", "7, set_max_delay", "No path of the clock tck"]
    assert [part for part in named if not any(part in note for note in notes)] == []


def test_an_empty_list_never_widens_an_exception():
    assert not read("set_false_path -from [get_cells -quiet none] -to y").exceptions


def test_every_fault_is_named_with_its_line():
    faults = {
        "set_case_analysis 0 rst": "set_case_analysis",
        "set_disable_timing [get_cells mode_reg]": "set_disable_timing",
        "set_false_path -from [get_ports {a nothing*}]": "`nothing*` matches no port",
        "set_false_path -to gone_reg": "`gone_reg` matches none",
        "set_false_path -through [get_nets n1]": "-through",
        "set_false_path -rise -to y": "-rise",
        "set_false_path -from y": "no path starts",
        "set_multicycle_path 1.5 -to y": "whole number",
        "set_input_delay 1 -clock slow a": "`slow`",
        "set_input_delay soon -clock clk a": "not a number",
        "set_output_delay 1 -clock clk a": "not an output",
        "set_input_delay $unset a": "unset",
        "catch {set_data_check 1}": "set_data_check",
        "set_load 1 {y": "not closed",
    }
    with pytest.raises(UsageError) as caught:
        read(CLOCK + "\n".join(faults))
    for line, fault in enumerate(faults.values(), 2):
        assert re.search(rf"line {line}: .*{re.escape(fault)}", str(caught.value))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (f"{CLOCK}set_max_delay 2 -from a", "line 2: set_max_delay"),
        (f"{CLOCK}set_input_delay -rise 2 a", "both -rise and -fall"),
        ("create_clock -period 1 tck", "clock port clk"),
        (f"{CLOCK}set_input_delay 1 \\ \n  [all_inputs]", "a space follows the backslash"),
        (f"set_units -time ps\n{CLOCK}", "meant as nanoseconds"),
    ],
)
def test_a_file_whose_commands_do_not_add_up_is_refused(text, fault):
    with pytest.raises(UsageError, match=fault):
        read(text)


def test_the_text_can_reach_no_file_and_no_program(tmp_path):
    made, other = tmp_path / "made", tmp_path / "other.sdc"
    other.write_text(CLOCK)
    lines = [f"exec touch {made}", f"open {made} w", f"file mkdir {made}", f"source {other}"]
    lines += [f"write_sdc {made}", f"interp invokehidden {{}} open {made} w", "set x $env(HOME)"]
    with pytest.raises(UsageError) as caught:
        read("\n".join(lines))
    assert str(caught.value).count("\n  line ") == len(lines)
    assert not made.exists()


def test_a_script_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(tcl, "_CPU_LIMIT_S", 1)
    with pytest.raises(UsageError, match="does not end"):
        read("while 1 {}")
