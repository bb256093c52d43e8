"""The files from which OpenROAD-flow-scripts runs one design at one clock period."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.constraints import sdc, virtual_clocks
from evoharness.eda_flow.flows.timing import FlowSettings

_SMALLEST_CORE_UM = 45.0
"""The platform's power grid does not fit a core much narrower than this."""
_RELEASED = re.compile(
    r"([=!]=[=?]?\s*|\?\s*)?(?<![\w$'])(\d*\s*'(?:[sS]?[bodhBODH]\s*)?)([\dA-Fa-fxX_]*[zZ]\w*)"
    r"(?=([\w?]*(?:\s*,\s*\d*'[\w?]+)*\s*(?::|[=!]=))?)"
)


@dataclass(frozen=True)
class Job:
    platform: str
    constraints: Constraints
    design: Design
    source: str
    settings: FlowSettings
    estimated_area_um2: float
    period_ns: float
    virtual_io_clock: bool
    seed: int
    through_controls: bool = False
    """Whether registers drive set or clear pins, so that paths must be timed through those."""
    registers: dict[str, str] = field(default_factory=dict)
    """A pattern for the instance of each register that the constraints name."""

    def files(self) -> dict[str, str]:
        hooks = {"match_io_clock.tcl", "unsign_netlist.tcl", self._platform_hook}
        return {
            "design.v": _released_as_zero(self.source),
            "config.mk": self._config(),
            "constraint.sdc": sdc(
                self.design,
                self.constraints,
                self.period_ns,
                self.registers,
                virtual_io_clock=self.virtual_io_clock,
                through_controls=self.through_controls,
                for_scoring=True,
            ),
            **{name: self._hook(name) for name in sorted(hooks)},
            "more_digits.tcl": "set ::sta_report_default_digits 4\n",
        }

    def _hook(self, name: str) -> str:
        """The SDC's own virtual clocks get the tree's latency too."""
        text, clocks = Path(__file__).with_name(name).read_text(), virtual_clocks(self.constraints)
        if clocks == ["io_clock"]:
            return text
        return text.replace("[get_clocks io_clock]", f"[get_clocks {{{' '.join(clocks)}}}]")

    @property
    def _platform_hook(self) -> str:
        return "through_controls.tcl" if self.through_controls else "unsign_netlist.tcl"

    def _config(self) -> str:
        parameters = " ".join(f"{name} {value}" for name, value in self.design.parameters.items())
        variables: dict[str, object] = {
            "PLATFORM": self.platform,
            "DESIGN_NAME": self.design.top.replace("$", "$$"),
            "DESIGN_NICKNAME": "design",
            "VERILOG_TOP_PARAMS": parameters.replace("$", "$$"),
            "VERILOG_FILES": "$(WORK_HOME)/design.v",
            "SDC_FILE": "$(WORK_HOME)/constraint.sdc",
            "PLATFORM_TCL": f"$(WORK_HOME)/{self._platform_hook}",
            "PRE_FINAL_REPORT_TCL": "$(WORK_HOME)/more_digits.tcl",
            # Memories become registers, as in the built-in flow; the gate limits their size.
            "SYNTH_MEMORY_MAX_BITS": 2**24,
            "PLACE_DENSITY": self.settings.density,
            **dict.fromkeys(("GPL_RANDOM_SEED", "GRT_SEED", "OR_SEED"), self.seed),
        }
        if self.virtual_io_clock:
            variables["PRE_CTS_TCL"] = "$(WORK_HOME)/match_io_clock.tcl"
        if math.sqrt(self.estimated_area_um2 / self.settings.utilization) >= _SMALLEST_CORE_UM:
            variables["CORE_UTILIZATION"] = f"{100 * self.settings.utilization:g}"
        else:
            variables["CORE_AREA"] = f"1 1 {_SMALLEST_CORE_UM + 1} {_SMALLEST_CORE_UM + 1}"
            variables["DIE_AREA"] = f"0 0 {_SMALLEST_CORE_UM + 2} {_SMALLEST_CORE_UM + 2}"
        return "".join(f"export {name} = {value}\n" for name, value in variables.items())


def _released_as_zero(source: str) -> str:
    """A released bit is 0, as in the built-in flow. A Z in a comparison or a case label stays.

    This reads text, so it can be misled; the gate then refuses the netlist.
    """

    def driven(found: re.Match[str]) -> str:
        before, base, digits, after = found.groups(default="")
        if "=" in before + after or (after and not before):
            return found[0]
        return before + base + re.sub("[zZ]", "0", digits)

    return _RELEASED.sub(driven, source)
