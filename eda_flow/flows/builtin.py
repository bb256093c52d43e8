"""The built-in flow: synthesis, placement and timing in a few CPU-seconds, with no clock target."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.logic import read_logic
from evoharness.eda_flow.flows.mapping import map_logic
from evoharness.eda_flow.flows.netlist import Netlist
from evoharness.eda_flow.flows.paths import path_features
from evoharness.eda_flow.flows.placement import Point, place, wire_loads_ff
from evoharness.eda_flow.flows.sta import NetPath, slowest_paths
from evoharness.eda_flow.flows.timing import PORT, FlowSettings, PathStep, Timing, TimingPath
from evoharness.eda_flow.nangate45 import liberty_path
from evoharness.eda_flow.tools import require_tools, tool_versions

PLACED, UNPLACED = "builtin", "builtin-unplaced"
_LABELS = {PLACED: "placed estimate", UNPLACED: "synthesis estimate"}


@dataclass(frozen=True)
class BuiltinFlow:
    cache: Cache

    @property
    def name(self) -> str:
        """Where the placer has no wheel the flow ends at tier 1, and its name says so."""
        return PLACED if tool_versions()["coloquinte"] else UNPLACED

    def prepare(self) -> dict[str, str]:
        require_tools("yosys", "opensta")
        liberty_path()
        versions = tool_versions()
        return {tool: v for tool in ("yosys", "opensta", "coloquinte") if (v := versions[tool])}

    def tier1(self, design: Design, source: str) -> Timing:
        def measure() -> Timing:
            netlist = self._netlist(design, source)
            return _timing(UNPLACED, netlist, slowest_paths(netlist, None), ())

        return self.cache.get("tier1", circuit_key(design, source), Timing, measure)

    def tier2(self, design: Design, source: str, settings: FlowSettings) -> Timing:
        if self.name == UNPLACED:
            return self.tier1(design, source)

        def measure() -> Timing:
            netlist = self._netlist(design, source)
            centres = place(netlist, settings)
            paths = slowest_paths(netlist, wire_loads_ff(netlist, centres))
            return _timing(PLACED, netlist, paths, centres)

        return self.cache.get("tier2", [circuit_key(design, source), settings], Timing, measure)

    def _netlist(self, design: Design, source: str) -> Netlist:
        def synthesise() -> Netlist:
            return map_logic(design.top, read_logic(design, source))

        return self.cache.get("synthesis", circuit_key(design, source), Netlist, synthesise)


def circuit_key(design: Design, source: str) -> object:
    """All of a design that a flow reads. The target is not part of it."""
    return [design.top, design.parameters, design.clock, source]


def _timing(
    flow: str, netlist: Netlist, paths: Sequence[NetPath], centres: Sequence[Point]
) -> Timing:
    drivers = {net: index for index, gate in enumerate(netlist.gates) for net in gate.outputs}
    fanouts = Counter(net for gate in netlist.gates for net in gate.inputs)

    def name(net: int) -> str:
        return netlist.names.get(net, f"${net}")

    def step(net: int, arrival_ns: float) -> PathStep:
        if net not in drivers:
            return PathStep(name(net), PORT, arrival_ns, fanouts[net])
        centre = centres[drivers[net]] if centres else ()
        return PathStep(
            name(net), netlist.gates[drivers[net]].cell, arrival_ns, fanouts[net], *centre
        )

    def describe(path: NetPath) -> TimingPath:
        steps = tuple(step(net, arrival_ns) for net, arrival_ns in path.arrivals_ns.items())
        return TimingPath(steps[0].name, name(path.end), path.period_ns, steps)

    described = tuple(map(describe, paths))
    start, end = next(iter(paths[0].arrivals_ns)), paths[0].end
    return Timing(
        flow=flow,
        label=_LABELS[flow],
        period_ns=paths[0].period_ns,
        area_um2=netlist.area_um2,
        cells=len(netlist.gates),
        paths=described,
        netlist=netlist.verilog(),
        features=path_features(
            described[0],
            in_loop=end in netlist.behind(start),
            at_output=end in netlist.port_nets(inputs=False),
        ),
        placement=tuple(
            (*centre, gate.is_register)
            for centre, gate in zip(centres, netlist.gates, strict=False)
        ),
    )
