"""Takes a design through the gate and the flow, cheapest step first."""

from dataclasses import dataclass, field, replace

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.timing import DesignFault, Flow, FlowSettings, Timing
from evoharness.eda_flow.gate.checks import check_deep, check_netlist, check_source
from evoharness.eda_flow.gate.verdict import Proof, Verdict


@dataclass(frozen=True)
class Judged:
    """A design with its verdict so far, and the figures of the tiers that it reached."""

    source: str
    verdict: Verdict
    tier1: Timing | None = None
    tier2: Timing | None = None
    certificate: str = ""

    @property
    def timing(self) -> Timing:
        """The most exact figures that the design has."""
        timing = self.tier2 or self.tier1
        if timing is None:
            raise ValueError(f"a design refused at {self.verdict.stage} has no timing")
        return timing


@dataclass(frozen=True)
class Judge:
    """Each step passes a refused design through, so steps chain: `deep(tier2(tier1(source)))`."""

    design: Design
    flow: Flow
    cache: Cache
    settings: FlowSettings = field(default_factory=FlowSettings)
    accept: Proof = "proved"

    def tier1(self, source: str, certificate: str = "") -> Judged:
        """Structure, simulation of the source, and synthesis."""
        judged = Judged(
            source, check_source(self.design, source, self.cache), certificate=certificate
        )
        if not judged.verdict.accepted:
            return judged
        try:
            return replace(judged, tier1=self.flow.tier1(self.design, judged.verdict.screened))
        except DesignFault as fault:
            return _refused(judged, "synthesis", fault)

    def tier2(self, judged: Judged) -> Judged:
        """The flow's own figure, and simulation of the netlist that it timed."""
        if not judged.verdict.accepted:
            return judged
        try:
            timing = self.flow.tier2(self.design, judged.verdict.screened, self.settings)
        except DesignFault as fault:
            return _refused(judged, "flow", fault)
        technology = self.flow.technology
        verdict = check_netlist(self.design, judged.verdict, timing.netlist, technology, self.cache)
        verdict = verdict.warned(*timing.warnings)
        return replace(judged, verdict=verdict, tier2=timing if verdict.accepted else None)

    def deep(self, judged: Judged) -> Judged:
        """The long simulation and the formal attempt, which an improvement must pass."""
        if not judged.verdict.accepted:
            return judged
        netlist, technology = judged.timing.netlist, self.flow.technology
        verdict = check_deep(self.design, judged.verdict, netlist, technology, self.cache)
        return replace(judged, verdict=verdict)

    def check(self, source: str, certificate: str = "") -> Judged:
        return self.deep(self.tier2(self.tier1(source, certificate)))


def _refused(judged: Judged, stage: str, fault: DesignFault) -> Judged:
    verdict = replace(judged.verdict, accepted=False, stage=stage, reason=str(fault))
    return replace(judged, verdict=verdict)
