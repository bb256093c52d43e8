"""Takes a design through the gate and the flow, cheapest step first."""

from dataclasses import dataclass, field, replace

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.timing import DesignFault, Flow, FlowSettings, Timing
from evoharness.eda_flow.gate.checks import check_deep, check_netlist, check_proof, check_source
from evoharness.eda_flow.gate.verdict import Proof, Verdict
from evoharness.eda_flow.technology.technology import Technology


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

    @property
    def quick_timing(self) -> Timing:
        """Of tier 1, where the design has it: the figures with which a draft's can be compared."""
        return self.tier1 or self.timing


@dataclass(frozen=True)
class Judge:
    """Each step passes a refused design through, so steps chain: `deep(tier2(tier1(source)))`."""

    design: Design
    flow: Flow
    cache: Cache
    settings: FlowSettings = field(default_factory=FlowSettings)
    accept: Proof = "proved"

    @property
    def technology(self) -> Technology:
        return self.flow.technology_for(self.design)

    def source(self, source: str, certificate: str = "") -> Judged:
        """Structure, simulation and proof of the source."""
        verdict = check_source(self.design, source, self.cache)
        if verdict.accepted:
            verdict = check_proof(self.design, verdict, certificate, self.cache)
        if verdict.accepted and verdict.proof != "proved" and self.accept == "proved":
            verdict = replace(verdict, accepted=False)
        return Judged(source, verdict, certificate=certificate)

    def tier1(self, source: str, certificate: str = "") -> Judged:
        """That, and synthesis."""
        judged = self.source(source, certificate)
        if not judged.verdict.accepted:
            return judged
        try:
            return replace(judged, tier1=self.flow.tier1(self.design, judged.verdict.screened))
        except DesignFault as fault:
            return _refused(judged, "synthesis", fault)

    def tier2(self, judged: Judged) -> Judged:
        """The flow's own figure."""
        if not judged.verdict.accepted:
            return judged
        try:
            timing = self.flow.tier2(self.design, judged.verdict.screened, self.settings)
        except DesignFault as fault:
            return _refused(judged, "flow", fault)
        return replace(judged, verdict=judged.verdict.warned(*timing.warnings), tier2=timing)

    def deep(self, judged: Judged) -> Judged:
        """For a design that is kept: the hunt if it is not proved, and its netlist's proof."""
        design, verdict = self.design, judged.verdict
        if verdict.accepted and verdict.proof != "proved":
            verdict = check_deep(design, verdict, self.cache)
        if verdict.accepted:
            netlist, certificate = judged.timing.netlist, judged.timing.certificate
            technology = self.technology
            verdict = check_netlist(design, verdict, netlist, technology, self.cache, certificate)
        return replace(judged, verdict=verdict)

    def check(self, source: str, certificate: str = "") -> Judged:
        """Everything. An unproved design gets the hunt too, in case it is plainly wrong."""
        judged = self.tier1(source, certificate)
        if not judged.verdict.accepted and judged.verdict.stage == "proof":
            verdict = check_deep(self.design, judged.verdict, self.cache)
            return replace(judged, verdict=verdict)
        return self.deep(self.tier2(judged))


def _refused(judged: Judged, stage: str, fault: DesignFault) -> Judged:
    verdict = replace(judged.verdict, accepted=False, stage=stage, reason=str(fault))
    return replace(judged, verdict=verdict)
