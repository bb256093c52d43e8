"""What a flow measures, and the interface that every flow has."""

from dataclasses import dataclass, field
from typing import Protocol

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.technology.technology import Technology

PORT = "port"
"""The `cell` of a step that is an input port."""


class DesignFault(Exception):
    """The flow could not finish, or finished with violations, because of the design itself."""


@dataclass(frozen=True)
class FlowSettings:
    utilization: float = 0.40
    density: float = 0.60
    order: int = 0
    """Above 0, the built-in flow takes the same logic in another order, which shows its noise."""


@dataclass(frozen=True)
class PathStep:
    name: str
    """The signal, in the source's own name where one survives."""
    cell: str
    arrival_ns: float
    fanout: int
    x_um: float | None = None
    y_um: float | None = None


@dataclass(frozen=True)
class TimingPath:
    start: str
    end: str
    period_ns: float
    """The shortest clock period that this path meets."""
    steps: tuple[PathStep, ...]


@dataclass(frozen=True)
class Timing:
    flow: str
    """Which flow measured this. Figures of different flows are never compared."""
    label: str
    """What to call the figure: "synthesis estimate", "placed estimate" or "routed"."""
    period_ns: float
    """The shortest period of the design's clock at which every path that counts is met."""
    area_um2: float
    cells: int
    paths: tuple[TimingPath, ...]
    """The slowest paths, worst first, one for each end point."""
    netlist: str = ""
    """The netlist that was timed, as Verilog. A run stores its timings without it."""
    certificate: str = ""
    """For the proof of the netlist against its source. A run stores its timings without it."""
    features: dict[str, float] = field(default_factory=dict)
    """For the router: `logic_depth`, `in_loop`, `at_input`, `at_output`, `share_<cell kind>`."""
    placement: tuple[tuple[float, float, bool], ...] = ()
    """Each cell's x and y in micrometres, and whether it is a flip-flop."""
    hold_slack_ns: float | None = None
    ends_ns: dict[str, float] = field(default_factory=dict)
    """About the period that each end point needs, slowest first. The built-in flow gives these."""
    technology: str = ""
    """The name of its cell library. Figures of different ones are never compared either."""
    notes: tuple[str, ...] = ()
    """What the design's SDC has that changes no figure, and what it leaves out."""

    @property
    def fmax_mhz(self) -> float:
        return 1000 / self.period_ns

    @property
    def warnings(self) -> tuple[str, ...]:
        if self.hold_slack_ns is None or self.hold_slack_ns >= 0:
            return self.notes
        return (
            *self.notes,
            f"The {self.label} design has hold violations: its worst hold slack is "
            f"{self.hold_slack_ns:.3g} ns. A slower clock does not cure them.",
        )

    def slack_ns(self, target_mhz: float) -> float:
        return 1000 / target_mhz - self.period_ns


class Flow(Protocol):
    """Takes screened source. Results are cached. Raises `DesignFault` or `ToolError`."""

    @property
    def name(self) -> str: ...

    def technology_for(self, design: Design) -> Technology:
        """The design's own, or else the flow's. Raises `UsageError` if it cannot be used."""

    def prepare(self) -> dict[str, str]:
        """Fetch or check what the flow needs, or raise `UsageError`; return its tools' versions."""

    def tier1(self, design: Design, source: str) -> Timing:
        """Synthesis and timing, with no placement."""

    def tier2(self, design: Design, source: str, settings: FlowSettings) -> Timing:
        """The flow's own figure."""
