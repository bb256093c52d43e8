"""The built-in flow's steps, in order. None of them sees the clock target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin.buffering import add_buffers
from evoharness.eda_flow.flows.builtin.elaborate import elaborate
from evoharness.eda_flow.flows.builtin.logic import build_logic
from evoharness.eda_flow.flows.builtin.mapping import map_logic
from evoharness.eda_flow.flows.builtin.netlist import Netlist
from evoharness.eda_flow.flows.builtin.paths import describe_paths, path_features
from evoharness.eda_flow.flows.builtin.placement import place
from evoharness.eda_flow.flows.builtin.sizing import size_gates
from evoharness.eda_flow.flows.builtin.sta import slowest_paths
from evoharness.eda_flow.flows.builtin.wires import Point, wire_loads_ff
from evoharness.eda_flow.flows.timing import FlowSettings, Timing
from evoharness.eda_flow.nangate45 import liberty_path
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.tools.versions import require_tools, tool_versions

PLACED, UNPLACED = "builtin", "builtin-unplaced"


@dataclass(frozen=True)
class BuiltinFlow:
    cache: Cache
    technology: Technology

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
            return _repair_and_time(self._synthesis(design, source), None)

        return self.cache.get("tier1", _key(design, source), Timing, measure)

    def tier2(self, design: Design, source: str, settings: FlowSettings) -> Timing:
        if self.name == UNPLACED:
            return self.tier1(design, source)

        def measure() -> Timing:
            netlist = self._synthesis(design, source)
            return _repair_and_time(netlist, place(netlist, settings))

        return self.cache.get("tier2", [_key(design, source), settings], Timing, measure)

    def _synthesis(self, design: Design, source: str) -> Netlist:
        def synthesise() -> Netlist:
            return map_logic(design, build_logic(elaborate(design, source)))

        return self.cache.get("synthesis", _key(design, source), Netlist, synthesise)


def _key(design: Design, source: str) -> object:
    return [design.top, design.parameters, design.clock, design.reset, source]


def _repair_and_time(netlist: Netlist, placed: Sequence[Point] | None) -> Timing:
    netlist, centres = add_buffers(netlist, placed or [(0.0, 0.0)] * len(netlist.gates))
    wires_ff = wire_loads_ff(netlist, centres)
    netlist = size_gates(netlist, wires_ff)
    paths = slowest_paths(netlist, wires_ff)
    described = describe_paths(netlist, paths, centres if placed else None)
    placement = [(*xy, gate.is_register) for xy, gate in zip(centres, netlist.gates, strict=True)]
    return Timing(
        flow=PLACED if placed else UNPLACED,
        label="placed estimate" if placed else "synthesis estimate",
        period_ns=paths[0].period_ns,
        area_um2=netlist.area_um2,
        cells=len(netlist.gates),
        paths=described,
        netlist=netlist.verilog(),
        features=path_features(netlist, paths[0], described[0]),
        placement=tuple(placement) if placed else (),
    )
