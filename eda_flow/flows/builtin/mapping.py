"""Maps logic to library cells for speed. Buffers and sizes are chosen later, with the wires."""

import graphlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.constraints.paths import End, PathGroups, group_paths
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin.adders import cut_adders
from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, tool_failure
from evoharness.eda_flow.flows.builtin.logic import Logic, Register
from evoharness.eda_flow.flows.builtin.names import net_names
from evoharness.eda_flow.flows.partition import partition
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.frontend.ports import bit_names
from evoharness.eda_flow.logic.aig import FALSE, TRUE, FrozenAig
from evoharness.eda_flow.logic.formats import read_mapped_blif, write_aiger
from evoharness.eda_flow.netlists.netlist import Gate, Netlist
from evoharness.eda_flow.technology.cells import Cell, Role
from evoharness.eda_flow.technology.library import Library
from evoharness.eda_flow.tools.abc import run_abc
from evoharness.eda_flow.tools.process import ToolError

# OpenROAD-flow-scripts runs the second half of the thorough script five times, to little effect.
_THOROUGH = "&dch; &nf; &st; &syn2; &if -g -K 6; &synch2; &nf"
_QUICK = "&syn2; &if -g -K 6; &st; &nf"
_MOST_THOROUGH_GATES = 3000
"""Past this the thorough script's search for equivalent signals takes most of the flow's time."""
_INPUT_BUFFER_SIZE = 3
"""Counted from the smallest."""


class _Stored(NamedTuple):
    cell: Cell
    pins: list[int]
    """A literal for each of its inputs but the clock."""
    state: int
    """The literal that it holds: the register's, or its inverse."""


def map_logic(
    design: Design,
    logic: Logic,
    library: Library,
    constraints: Constraints,
    exception_names: Mapping[int, tuple[str, ...]],
) -> Netlist:
    """The graph's inputs keep their literals as net numbers, as do the two constants.

    `exception_names` has what the exceptions call each register, by its literal.
    """
    registers = [_stored(register, library) for register in logic.registers]
    named_as = {r.state: exception_names.get(r.state & ~1, ()) for r in registers}
    roots = [(End("port", place), bit) for place, bit in enumerate(logic.port_literals("output"))]
    for _, pins, state in registers:
        roots += [(End("control" if pin else "data", state), bit) for pin, bit in enumerate(pins)]
    inputs = dict(zip(logic.port_literals("input"), bit_names(logic.ports, "input"), strict=True))
    outputs = dict(enumerate(bit_names(logic.ports, "output")))
    groups = group_paths(constraints, inputs, outputs, named_as)
    gates, nets, fresh = _map_roots(logic, roots, groups, library)
    buffers = [cell.name for cell in library.with_role(Role.BUFFER)[:_INPUT_BUFFER_SIZE]]
    ports = tuple(replace(port, bits=tuple(next(fresh) for _ in port.bits)) for port in logic.ports)
    named = {port.name: int(port.bits[0]) for port in ports}
    clock = named.get(design.clock) if design.clock else None
    reset = named.get(design.reset.name) if design.reset else None
    netlist = Netlist(design.top, ports, clock, reset, (), {}, exception_names=named_as)
    pads = dict(zip(logic.port_literals("input"), netlist.port_nets("input"), strict=True))
    for bit, pad in zip(logic.port_literals("output"), netlist.port_nets("output"), strict=True):
        gates.append(Gate(buffers[0], (nets[bit],), (pad,)))
    for cell, (data, *controls), state in registers:
        assert clock is not None
        # The trees of the clock and of a reset that comes straight from its port are left out.
        pin_nets = (nets[data], *(pads.get(bit, nets[bit]) for bit in controls), clock)
        gates.append(Gate(cell.name, pin_nets, (state,), is_register=True))
        if state & 1:
            gates.append(Gate(library.with_role(Role.INVERTER)[0].name, (state,), (state ^ 1,)))
    read = {net for gate in gates for net in gate.inputs}
    for value in (FALSE, TRUE):
        if value in read and (tie := library.tie(value)):
            driven = (value if table == str(value) else next(fresh) for table in tie.truth_tables)
            gates.append(Gate(tie.name, (), tuple(driven)))
    gates += [Gate(buffers[-1], (pad,), (bit,)) for bit, pad in pads.items() if bit in read]
    netlist = replace(netlist, gates=_in_order(gates))
    return replace(netlist, names=net_names(logic, netlist, library))


def _stored(register: Register, library: Library) -> _Stored:
    active = {0: register.clear_n ^ 1, 1: register.preset_n ^ 1}
    forced = tuple(value for value, control in active.items() if control != FALSE)
    if (found := library.flip_flop(forced)) is None:
        pins = " and ".join(("clear", "preset")[value] for value in forced)
        kind = f" with an asynchronous {pins}" if pins else ""
        raise DesignFault(f"The library has no rising-edge flip-flop{kind}; the design needs one.")
    cell, inverse = found
    assert cell.flip_flop
    data = register.data ^ inverse ^ cell.flip_flop.inverts
    controls = [active[value ^ inverse] ^ (not high) for value, high in cell.flip_flop.controls]
    return _Stored(cell, [data, *controls, *cell.flip_flop.ties], register.state ^ inverse)


def _map_roots(
    logic: Logic, ends: list[tuple[End, int]], groups: PathGroups, library: Library
) -> tuple[list[Gate], dict[int, int], Iterator[int]]:
    """The gates, the net of each root, and the net numbers that are still free."""
    full, half = library.with_role(Role.FULL_ADDER), library.with_role(Role.HALF_ADDER)
    roots = [bit for _, bit in ends] + [bit for gate in logic.kept for bit in gate.inputs]
    cut, adders, cut_roots = cut_adders(logic.aig, roots, full=bool(full), half=bool(half))
    moved = dict(zip(roots, cut_roots, strict=True))
    cells = [
        gate._replace(inputs=tuple(map(moved.__getitem__, gate.inputs))) for gate in logic.kept
    ]
    for adder in adders:
        cell = (full if len(adder.inputs) == 3 else half)[0]
        cells.append(Gate(cell.name, adder.inputs, (adder.carry, adder.sum)))
    split = partition(
        cut,
        list(dict.fromkeys(itertools.chain(cut_roots, *(adder.inputs for adder in adders)))),
        [(end, moved[bit]) for end, bit in ends],
        {bit: gate.inputs for gate in cells for bit in gate.outputs},
        groups,
    )
    variables = split.aig.all_variables()
    fresh = itertools.count(2 * (len(variables) + 1))
    nets = {bit: bit for bit in (FALSE, TRUE, *variables)}
    gates: list[Gate] = []
    for part in split.parts:
        if outputs := [bit for bit in part if bit not in nets]:
            made, mapped = _map_with_abc(split.aig.freeze(variables, {}, outputs), library, fresh)
            nets.update(zip(outputs, mapped, strict=True))
            gates += made
    gates += [
        g._replace(inputs=tuple([nets[split.wanted[bit]] for bit in g.inputs])) for g in cells
    ]

    def joined(net: int) -> int:
        return joined(nets[split.crossings[net]]) if net in split.crossings else net

    if split.crossings:
        gates = [gate._replace(inputs=tuple(map(joined, gate.inputs))) for gate in gates]
    at_roots = [joined(nets[split.wanted[bit]]) for bit in cut_roots]
    return gates, dict(zip(roots, at_roots, strict=True)), fresh


def _map_with_abc(
    logic: FrozenAig, library: Library, fresh: Iterator[int]
) -> tuple[list[Gate], list[int]]:
    """The gates, and the net of each output."""
    steps = _THOROUGH if len(logic.gates) <= _MOST_THOROUGH_GATES else _QUICK
    run = run_abc(
        f"read_lib -w cells.lib; &r logic.aig; {steps}; &put; write_blif mapped.blif",
        {"cells.lib": library.for_mapping(), "logic.aig": write_aiger(logic)},
        CPU_LIMIT_S,
    )
    if run.returncode != 0 or "mapped.blif" not in run.written:
        raise tool_failure("ABC", run)
    gates = []

    def make_gate(name: str, pins: dict[str, int]) -> int:
        if name in ("_const0_", "_const1_"):
            return TRUE if name == "_const1_" else FALSE
        cell = library.cells[name]
        inputs = tuple([pins[pin] for pin in cell.inputs])
        if cell.role is Role.BUFFER:
            return inputs[0]
        gates.append(Gate(cell.name, inputs, (next(fresh),)))
        return gates[-1].outputs[0]

    inputs = range(2, 2 * logic.inputs + 1, 2)
    return gates, read_mapped_blif(run.written["mapped.blif"].decode(), inputs, make_gate)


def _in_order(gates: list[Gate]) -> tuple[Gate, ...]:
    """Registers first, and every other gate after the gates that it reads."""
    logic = [gate for gate in gates if not gate.is_register]
    drivers = {net: gate for gate in logic for net in gate.outputs}
    sorter = graphlib.TopologicalSorter(
        {gate: [drivers[net] for net in gate.inputs if net in drivers] for gate in logic}
    )
    try:
        return (*(gate for gate in gates if gate.is_register), *sorter.static_order())
    except graphlib.CycleError as error:
        raise ToolError("ABC, which cannot see through adders, made a loop through one.") from error
