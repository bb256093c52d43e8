"""Finds the source's names again after mapping: nets that compute the same thing share a name."""

from evoharness.eda_flow.flows.builtin.logic import Logic
from evoharness.eda_flow.logic.simulator import PATTERNS, signatures
from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.technology.library import Library

_RAREST = 8
"""Signals that leave one value in fewer patterns than this cannot be told apart."""


def net_names(logic: Logic, netlist: Netlist, library: Library) -> dict[int, str]:
    """Ports by position; other nets by their response to random patterns."""
    sources = {net: net for net in (*netlist.states, *(gate.outputs[0] for gate in logic.kept))}
    sources.update(zip(netlist.port_nets("input"), logic.port_literals("input"), strict=True))
    nets = netlist.literals(logic.aig, sources, library)
    named = {literal ^ 1: f"~{name}" for literal, name in logic.names.items()}
    wanted = [*named, *logic.names, *nets.values()]
    signature = dict(zip(wanted, signatures(logic.aig, wanted), strict=True))
    known = {signature[n]: name for n, name in (*named.items(), *logic.names.items())}
    names = {}
    for net, literal in nets.items():
        pattern = signature[literal]
        if pattern in known and _RAREST <= pattern.bit_count() <= PATTERNS - _RAREST:
            names[net] = known[pattern]
    for port in netlist.ports:
        names.update(zip(map(int, port.bits), port.bit_names(), strict=True))
    return names
