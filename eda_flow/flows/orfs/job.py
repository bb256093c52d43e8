"""The files from which OpenROAD-flow-scripts runs one design at one clock period."""

import math
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.constraints import sdc
from evoharness.eda_flow.flows.timing import FlowSettings

_SMALLEST_CORE_UM = 45.0
"""The platform's power grid does not fit a core much narrower than this."""


@dataclass(frozen=True)
class Job:
    platform: str
    design: Design
    source: str
    settings: FlowSettings
    estimated_area_um2: float
    period_ns: float
    virtual_io_clock: bool
    seed: int

    def files(self) -> dict[str, str]:
        return {
            "design.v": self.source,
            "config.mk": self._config(),
            "constraint.sdc": sdc(
                self.design, self.period_ns, virtual_io_clock=self.virtual_io_clock
            ),
            **{hook.name: hook.read_text() for hook in Path(__file__).parent.glob("*.tcl")},
            "more_digits.tcl": "set ::sta_report_default_digits 4\n",
        }

    def _config(self) -> str:
        parameters = " ".join(f"{name} {value}" for name, value in self.design.parameters.items())
        variables: dict[str, object] = {
            "PLATFORM": self.platform,
            "DESIGN_NAME": self.design.top.replace("$", "$$"),
            "DESIGN_NICKNAME": "design",
            "VERILOG_TOP_PARAMS": parameters.replace("$", "$$"),
            "VERILOG_FILES": "$(WORK_HOME)/design.v",
            "SDC_FILE": "$(WORK_HOME)/constraint.sdc",
            "PLATFORM_TCL": "$(WORK_HOME)/unsign_netlist.tcl",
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
