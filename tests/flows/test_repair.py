"""The bufferer and the sizer, on netlists made here and timed by OpenSTA."""

import random
from collections import Counter

import pytest

from evoharness.eda_flow.flows.builtin.sta import slowest_paths
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.netlists.buffering import add_buffers
from evoharness.eda_flow.netlists.graph import Graph
from evoharness.eda_flow.netlists.netlist import Gate, Netlist
from evoharness.eda_flow.netlists.repair import repair, resized
from evoharness.eda_flow.netlists.sizing import best_sizes
from evoharness.eda_flow.netlists.wires import wire_loads_ff
from tests.flows.circuits import CONSTRAINTS

A, B, DRIVEN = 2, 3, 4


def netlist_of(gates):
    """Every net that no gate reads is an output."""
    read = {net for gate in gates for net in gate.inputs}
    ends = [net for gate in gates for net in gate.outputs if net not in read]
    ports = [Port(f"i{net}", bits=(net,), direction="input") for net in (A, B)]
    ports += [Port(f"o{net}", bits=(net,), direction="output") for net in ends]
    return Netlist("top", tuple(ports), None, None, tuple(gates), {DRIVEN: "busy"})


def chain(source, first_net, length):
    nets = [source, *range(first_net, first_net + length)]
    return [Gate("NAND2_X1", (nets[i], B), (nets[i + 1],)) for i in range(length)]


def fanning_out(readers):
    gates = [Gate("NOR2_X1", (A, B), (DRIVEN,))]
    return gates + [Gate("NAND2_X1", (DRIVEN, B), (100 + i,)) for i in range(readers)]


def buffered(netlist, centres=None):
    return add_buffers(
        netlist,
        centres or [(0.0, 0.0)] * len(netlist.gates),
        NANGATE45,
        netlist.path_groups(CONSTRAINTS),
    )


def size_gates(netlist, wires_ff, technology, constraints):
    graph = Graph(netlist, wires_ff, technology, netlist.path_groups(constraints))
    return resized(netlist, graph, best_sizes(graph))


def period_ns(netlist, wires_ff=None):
    if wires_ff is None:
        wires_ff = wire_loads_ff(netlist, [(0.0, 0.0)] * len(netlist.gates), NANGATE45)
    return slowest_paths(netlist, wires_ff, NANGATE45, CONSTRAINTS)[0].period_ns


def functions(netlist, aig):
    """Equal logic is one literal in one graph, and a buffer is no logic."""
    literals = netlist.literals(aig, {A: 2, B: 4}, NANGATE45.library)
    return [literals[net] for net in netlist.port_nets("output")]


def test_a_busy_net_gets_a_tree_that_halves_its_delay():
    netlist = netlist_of(fanning_out(200))
    tree, centres = buffered(netlist)
    fanouts = Counter(net for gate in tree.gates for net in gate.inputs if net != B)
    assert max(fanouts.values()) <= 24
    assert len(centres) == len(tree.gates)
    assert period_ns(tree) < period_ns(netlist) / 2
    added = [gate for gate in tree.gates if gate.cell.startswith("BUF")]
    assert {tree.names[gate.outputs[0]] for gate in added} == {"busy"}


def test_a_light_net_gets_no_buffer():
    netlist = netlist_of(fanning_out(1))
    assert buffered(netlist)[0] == netlist


def test_the_urgent_reader_stays_ahead_of_the_buffers():
    tree, _ = buffered(netlist_of(fanning_out(20) + chain(DRIVEN, 1000, 12)))
    direct = [gate for gate in tree.gates if DRIVEN in gate.inputs]
    assert [gate.outputs for gate in direct if gate.cell == "NAND2_X1"] == [(1000,)]


def test_readers_that_are_far_apart_do_not_share_a_buffer():
    netlist = netlist_of(fanning_out(40))
    places = [(100.0, 0.0)] + [(200.0 * (i % 2), float(i)) for i in range(40)]
    tree, centres = buffered(netlist, places)
    sides = {}
    for gate, (x, _) in zip(tree.gates, centres, strict=True):
        if gate.cell == "NAND2_X1" and gate.inputs[0] != DRIVEN:
            sides.setdefault(gate.inputs[0], set()).add(x)
    assert sorted(map(sorted, sides.values())) == [[0.0], [200.0]]


def test_a_loaded_gate_grows_and_one_off_the_slow_path_does_not():
    netlist = netlist_of(chain(A, 10, 6) + chain(A, 20, 2))
    wires_ff = {12: 60.0, 20: 2.0}
    sized = size_gates(netlist, wires_ff, NANGATE45, CONSTRAINTS)
    cells = {gate.outputs[0]: gate.cell for gate in sized.gates}
    assert (cells[12], cells[20], cells[21]) == ("NAND2_X4", "NAND2_X1", "NAND2_X1")
    assert period_ns(sized, wires_ff) < period_ns(netlist, wires_ff) - 0.08


def test_the_sizer_keeps_off_cells_that_are_not_to_be_used():
    gates = [Gate("AOI211_X2", (A, B, A, B), (DRIVEN,)), *chain(A, 10, 12)]
    assert size_gates(netlist_of(gates), {}, NANGATE45, CONSTRAINTS).gates[0].cell == "AOI211_X2"


@pytest.mark.parametrize("seed", range(5))
def test_repair_keeps_the_function_and_gains_time_on_any_netlist(seed):
    rng, gates, nets = random.Random(seed), [], [A, B]
    for net in range(DRIVEN, 150):
        cell = NANGATE45.library.cells[rng.choice(["NAND2_X1", "NOR3_X1", "XOR2_X1", "AOI21_X1"])]
        pool = rng.choice([nets[:6], nets])
        gates.append(Gate(cell.name, tuple(rng.choice(pool) for _ in cell.inputs), (net,)))
        nets.append(net)
    netlist = netlist_of(gates)
    tree, centres = buffered(netlist)
    sized = size_gates(tree, wire_loads_ff(tree, centres, NANGATE45), NANGATE45, CONSTRAINTS)
    aig = Aig()
    aig.variables(2)
    assert functions(sized, aig) == functions(netlist, aig)
    assert period_ns(sized) < period_ns(tree) < period_ns(netlist)


def test_the_latest_signal_gets_the_fastest_pin():
    late = chain(A, 10, 4)
    netlist = netlist_of([*late, Gate("NOR4_X1", (A, B, A, late[-1].outputs[0]), (50,))])
    repaired = repair(netlist, None, NANGATE45, CONSTRAINTS).netlist
    assert repaired.gates[-1].inputs[0] == late[-1].outputs[0]
    assert sorted(repaired.gates[-1].inputs) == sorted(netlist.gates[-1].inputs)


def test_pins_that_differ_are_not_swapped():
    cells = NANGATE45.library.cells
    assert cells["AOI21_X1"].symmetries == [(0, 1, 2), (0, 2, 1)]
    assert cells["MUX2_X1"].symmetries == [(0, 1, 2)]
    assert len(cells["AOI22_X1"].symmetries) == 8
