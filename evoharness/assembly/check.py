"""`check`: the full gate on one file, then its timing."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from evoharness.eda_flow.design import certificate_beside, load_design, read_source
from evoharness.eda_flow.gate.verdict import Proof
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError
from evoharness.settings.config import Config
from evoharness.settings.design_names import resolve_design
from evoharness.settings.keywords import Place
from evoharness.suites.setup import Setup
from evoharness.suites.timing.wording import describe_check


@dataclass(frozen=True)
class Checked:
    """The fields of `check --json`, and the `text` of `check`. A refused design has no figures."""

    accepted: bool
    stage: str
    reason: str
    latency: dict[str, int] | None
    warnings: tuple[str, ...]
    flow: str
    technology: str
    target_mhz: float
    text: str = field(repr=False)
    design: str
    """Its folder, or `bundled:NAME`."""
    proof: Proof | None = None
    label: str | None = None
    fmax_mhz: float | None = None
    slack_ns: float | None = None
    hold_slack_ns: float | None = None
    area_um2: float | None = None
    cells: int | None = None


def check_file(config: Config, given: Place, file: Path) -> Checked:
    setup, design = Setup(config), resolve_design(given)
    judge = Judge(load_design(design), setup.flow, setup.cache, accept=config.accept)
    source, target_mhz = read_source(file), judge.design.target_mhz
    setup.prepare_eda(judge.design)
    try:
        judged = judge.check(source, certificate_beside(file))
    except ToolError as error:
        raise UsageError(f"A tool failed, so there is no verdict: {error}") from error
    verdict = judged.verdict
    checked = Checked(
        verdict.accepted,
        verdict.stage,
        verdict.reason,
        verdict.latency or None,
        verdict.warnings,
        judge.flow.name,
        judge.technology.name,
        target_mhz,
        describe_check(judged, target_mhz),
        design,
    )
    if not verdict.accepted:
        return replace(checked, proof=verdict.proof) if verdict.stage == "proof" else checked
    timing = judged.timing
    return replace(
        checked,
        proof=verdict.proof,
        label=timing.label,
        fmax_mhz=timing.fmax_mhz,
        slack_ns=timing.slack_ns(target_mhz),
        hold_slack_ns=timing.hold_slack_ns,
        area_um2=timing.area_um2,
        cells=timing.cells,
    )
