"""Maps logic to library cells for speed. Buffers and sizes are chosen later, with the wires."""

import graphlib
import itertools
from collections.abc import Iterator
from dataclasses import replace

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin.adders import cut_adders
from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, tool_failure
from evoharness.eda_flow.flows.builtin.logic import Logic
from evoharness.eda_flow.flows.builtin.names import net_names
from evoharness.eda_flow.flows.builtin.netlist import Gate, Netlist
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.formats import read_mapped_blif, write_aiger
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.library import Library
from evoharness.eda_flow.tools.abc import run_abc
from evoharness.eda_flow.tools.process import ToolError

_MAPPED_BY_ABC = (Role.BUFFER, Role.INVERTER, Role.XOR, Role.MUX, Role.GATE)
# OpenROAD-flow-scripts runs the second half of the thorough script five times, to little effect.
_THOROUGH = "&dch; &nf; &st; &syn2; &if -g -K 6; &synch2; &nf"
_QUICK = "&syn2; &if -g -K 6; &st; &nf"
_MOST_THOROUGH_GATES = 3000
"""Past this the thorough script's search for equivalent signals takes most of the flow's time."""
_TIES = {FALSE: Role.TIE_LOW, TRUE: Role.TIE_HIGH}
_INPUT_BUFFER_SIZE = 3
"""Counted from the smallest."""


def map_logic(design: Design, logic: Logic, library: Library) -> Netlist:
    """The graph's inputs keep their literals as net numbers, as do the two constants."""
    pins = [(r.data, *(c for c in (r.clear_n, r.preset_n) if c != TRUE)) for r in logic.registers]
    roots = [*logic.port_literals("output"), *itertools.chain(*pins)]
    gates, nets, fresh = _map_roots(logic.aig, roots, library)
    buffers = [cell.name for cell in library.with_role(Role.BUFFER)[:_INPUT_BUFFER_SIZE]]
    ports = tuple(replace(port, bits=tuple(next(fresh) for _ in port.bits)) for port in logic.ports)
    named = {port.name: int(port.bits[0]) for port in ports}
    clock = named.get(design.clock) if design.clock else None
    reset = named.get(design.reset.name) if design.reset else None
    netlist = Netlist(design.top, ports, clock, reset, (), {})
    pads = dict(zip(logic.port_literals("input"), netlist.port_nets("input"), strict=True))
    for bit, pad in zip(logic.port_literals("output"), netlist.port_nets("output"), strict=True):
        gates.append(Gate(buffers[0], (nets[bit],), (pad,)))
    for register, (data, *controls) in zip(logic.registers, pins, strict=True):
        assert clock is not None
        needed = ["clear"] * (register.clear_n != TRUE) + ["preset"] * (register.preset_n != TRUE)
        cell = library.with_role(Role.FLIP_FLOP, *needed)[0]
        # The trees of the clock and of a reset that comes straight from its port are left out.
        inputs = (nets[data], *(pads.get(bit, nets[bit]) for bit in controls), clock)
        gates.append(Gate(cell.name, inputs, (register.state,), is_register=True))
    read = {net for gate in gates for net in gate.inputs}
    gates += [Gate(buffers[-1], (pad,), (bit,)) for bit, pad in pads.items() if bit in read]
    netlist = replace(netlist, gates=_in_order(gates))
    return replace(netlist, names=net_names(logic, netlist, library))


def _map_roots(
    aig: Aig, roots: list[int], library: Library
) -> tuple[list[Gate], dict[int, int], Iterator[int]]:
    """The gates, the net of each root, and the net numbers that are still free."""
    cut, adders, cut_roots = cut_adders(aig, roots)
    variables = cut.all_variables()
    fresh = itertools.count(2 * (len(variables) + 1))
    wanted = dict.fromkeys(itertools.chain(cut_roots, *(adder.inputs for adder in adders)))
    nets = {bit: bit for bit in (FALSE, TRUE, *variables)}
    gates: list[Gate] = []
    if outputs := [bit for bit in wanted if bit not in nets]:
        gates, mapped = _map_with_abc(cut.freeze(variables, {}, outputs), library, fresh)
        nets.update(zip(outputs, mapped, strict=True))
    for bit, role in _TIES.items():
        if bit in wanted:
            gates.append(Gate(library.with_role(role)[0].name, (), (bit,)))
    for adder in adders:
        cell = library.with_role(Role.FULL_ADDER if len(adder.inputs) == 3 else Role.HALF_ADDER)[0]
        inputs = tuple(nets[bit] for bit in adder.inputs)
        gates.append(Gate(cell.name, inputs, (adder.carry, adder.sum)))
    return gates, {root: nets[bit] for root, bit in zip(roots, cut_roots, strict=True)}, fresh


def _map_with_abc(
    logic: FrozenAig, library: Library, fresh: Iterator[int]
) -> tuple[list[Gate], list[int]]:
    """The gates, and the net of each output."""
    steps = _THOROUGH if len(logic.gates) <= _MOST_THOROUGH_GATES else _QUICK
    cells = library.subset(cell.name for cell in library.usable if cell.role in _MAPPED_BY_ABC)
    run = run_abc(
        f"read_lib -w cells.lib; &r logic.aig; {steps}; &put; write_blif mapped.blif",
        {"cells.lib": cells, "logic.aig": write_aiger(logic)},
        CPU_LIMIT_S,
    )
    if run.returncode != 0 or "mapped.blif" not in run.written:
        raise tool_failure("ABC", run)
    gates = []

    def make_gate(name: str, pins: dict[str, int]) -> int:
        tie = {"_const0_": Role.TIE_LOW, "_const1_": Role.TIE_HIGH}.get(name)
        cell = library.with_role(tie)[0] if tie else library.cells[name]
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
