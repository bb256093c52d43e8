"""The built-in flow's steps, in order. None of them sees the clock target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin.logic import Logic, build_logic
from evoharness.eda_flow.flows.builtin.mapping import map_logic
from evoharness.eda_flow.flows.builtin.paths import describe_paths, path_features, periods_by_end
from evoharness.eda_flow.flows.builtin.placement import place
from evoharness.eda_flow.flows.builtin.sta import slowest_paths
from evoharness.eda_flow.flows.certificate import certify_synthesis
from evoharness.eda_flow.flows.timing import DesignFault, FlowSettings, Timing
from evoharness.eda_flow.frontend.constrained import constraints_of, names_in_exceptions
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.registers import read_registers
from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.netlists.repair import repair
from evoharness.eda_flow.netlists.wires import Point
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.technology.users import users_technology
from evoharness.eda_flow.tools.versions import require_tools, tool_versions

PLACED, UNPLACED = "builtin", "builtin-unplaced"


@dataclass(frozen=True)
class BuiltinFlow:
    cache: Cache
    technology: Technology
    """For a design that names no library."""

    @property
    def name(self) -> str:
        """Where the placer has no wheel the flow ends at tier 1, and its name says so."""
        return PLACED if tool_versions()["coloquinte"] else UNPLACED

    def technology_for(self, design: Design) -> Technology:
        return users_technology(design, self.cache) if design.liberty else self.technology

    def constraints_for(self, design: Design) -> Constraints:
        try:
            return constraints_of(design, self.cache, self.technology_for(design).times)
        except Refusal as refusal:
            raise DesignFault(f"Synthesis failed. {refusal}") from refusal

    def prepare(self) -> dict[str, str]:
        require_tools("yosys", "opensta")
        versions = tool_versions()
        return {tool: v for tool in ("yosys", "opensta", "coloquinte") if (v := versions[tool])}

    def tier1(self, design: Design, source: str) -> Timing:
        def measure() -> Timing:
            return self._repair_and_time(design, self._synthesis(design, source), None)

        return self.cache.get("tier1", self._key(design, source), Timing, measure)

    def tier2(self, design: Design, source: str, settings: FlowSettings) -> Timing:
        def measure() -> Timing:
            netlist = self._synthesis(design, source, settings.order)
            if self.name == UNPLACED:
                return self._repair_and_time(design, netlist, None)
            placed = place(netlist, settings, self.technology_for(design))
            return self._repair_and_time(design, netlist, placed)

        key = [self._key(design, source), settings, self.name]
        return self.cache.get("tier2", key, Timing, measure)

    def _key(self, design: Design, source: str) -> object:
        contract = [design.top, design.parameters, design.clock, design.reset, [*design.latency]]
        return [
            self.technology_for(design).fingerprint,
            self.constraints_for(design),
            contract,
            source,
        ]

    def _synthesis(self, design: Design, source: str, order: int = 0) -> Netlist:
        def synthesise() -> Netlist:
            technology = self.technology_for(design)
            library, modules = technology.library, re.findall(r"\bmodule\s+\\?([\w$]+)", source)
            # Only a routed flow would confuse the two. A user's macro has a module and a cell.
            if technology.orfs_platform and (taken := library.names.intersection(modules)):
                raise DesignFault(f"The module `{min(taken)}` has the name of a library cell.")
            try:
                logic = build_logic(
                    elaborate(design, source, self.cache), design.clock, library, order
                )
            except Refusal as refusal:
                raise DesignFault(f"Synthesis failed. {refusal}") from refusal
            constraints = self.constraints_for(design)
            names = self._exception_names(design, source, logic, constraints)
            netlist = map_logic(design, logic, library, constraints, names)
            registers = {net: netlist.register_of(state) for net, state in logic.flops.items()}
            certificate = certify_synthesis(design, logic.wiring, logic.stand_ins, registers)
            return replace(netlist, certificate=certificate)

        return self.cache.get("synthesis", [self._key(design, source), order], Netlist, synthesise)

    def _exception_names(
        self, design: Design, source: str, logic: Logic, constraints: Constraints
    ) -> dict[int, tuple[str, ...]]:
        """A register that synthesis has merged has the names of all, and "" for any with none."""
        if not constraints.named_registers:
            return {}
        graph = read_registers(design, elaborate(design, source, self.cache), self.cache)
        found: dict[int, tuple[str, ...]] = {}
        for variable, names in names_in_exceptions(constraints, graph).items():
            net = logic.wiring.aliases.get(graph.names[variable], "")
            if state := logic.flops.get(logic.stand_ins.get(net, net)):
                found[state] = (*found.get(state, ()), *(names or [""]))
        return found

    def _repair_and_time(
        self, design: Design, mapped: Netlist, placed: Sequence[Point] | None
    ) -> Timing:
        technology, constraints = self.technology_for(design), self.constraints_for(design)
        library = technology.library
        netlist, centres, wires_ff, graph, delays_ns = repair(
            mapped, placed, technology, constraints
        )
        paths = slowest_paths(netlist, wires_ff, technology, constraints)
        described = describe_paths(netlist, paths, centres if placed else None)
        placement = [(*xy, g.is_register) for xy, g in zip(centres, netlist.gates, strict=True)]
        return Timing(
            flow=PLACED if placed else UNPLACED,
            label="placed estimate" if placed else "synthesis estimate",
            period_ns=paths[0].period_ns,
            area_um2=netlist.area_um2(library),
            cells=len(netlist.gates),
            paths=described,
            netlist=netlist.verilog(library),
            certificate=netlist.certificate,
            features=path_features(netlist, paths[0], described[0], library),
            placement=tuple(placement) if placed else (),
            technology=technology.name,
            notes=constraints.notes,
            ends_ns=periods_by_end(netlist, graph, delays_ns, paths[0].period_ns),
        )
