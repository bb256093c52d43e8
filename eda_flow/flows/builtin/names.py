"""Finds the source's names again after mapping: nets that compute the same thing share a name."""

from __future__ import annotations

from evoharness.eda_flow.flows.builtin.aig import ALL_ONES, PATTERNS
from evoharness.eda_flow.flows.builtin.logic import Logic
from evoharness.eda_flow.flows.builtin.netlist import Netlist

_RAREST = 8
"""Signals that leave one value in fewer patterns than this cannot be told apart."""


def net_names(logic: Logic, netlist: Netlist) -> dict[int, str]:
    """Ports by position; other nets by their response to random patterns."""
    by_literal = logic.aig.simulate()
    known = {by_literal[literal ^ 1]: f"~{name}" for literal, name in logic.names.items()}
    known |= {by_literal[literal]: name for literal, name in logic.names.items()}
    inputs = [bit for port in logic.ports if port.is_input for bit in port.bits]
    sources = {register.state: by_literal[register.state] for register in logic.registers}
    for pad, literal in zip(netlist.port_nets(inputs=True), inputs, strict=True):
        sources[pad] = by_literal[literal]
    names = {}
    for net, value in netlist.simulate(sources).items():
        pattern = value & ALL_ONES
        if pattern in known and _RAREST <= pattern.bit_count() <= PATTERNS - _RAREST:
            names[net] = known[pattern]
    for port in netlist.ports:
        names.update(zip(port.bits, port.bit_names(port.name), strict=True))
    return names
