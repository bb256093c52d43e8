"""The best designs that a run found: their files, and their sign-off by a routing flow."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from evoharness.agents.designers.submitted import guarded_check
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError
from evoharness.files import Outputs
from evoharness.runs.executors.child import WorkerLost
from evoharness.runs.executors.local import LocalPool
from evoharness.runs.journal import JOURNAL, read_text, replay
from evoharness.runs.rows import Attempt
from evoharness.runs.suite import StopRun
from evoharness.suites.setup import Setup
from evoharness.suites.timing.attempt import moves_of
from evoharness.suites.timing.certificates import write_certified
from evoharness.suites.timing.wording import describe_gain

Figures = dict[str, object]
"""One design's entry in `summary.json`."""
DESIGN_FILES = ("best.v", "best.certificate.json", "before.json", "after.json")
"""What `write_design` leaves."""


def kept_attempts(folder: Path) -> dict[str, list[Attempt]]:
    """For each design, an attempt for each of its deep-checked rewrites, fastest first."""
    found: dict[str, dict[tuple[str, str], Attempt]] = defaultdict(dict)
    for row, _ in replay(folder / JOURNAL):
        for attempt in row["attempts"] if row["kind"] == "trial" else ():
            if attempt.get("proof"):
                texts = attempt["source"], attempt.get("certificate", "")
                found[attempt["design"]][texts] = attempt
    return {
        design: sorted(kept.values(), key=lambda attempt: (-attempt["fmax_mhz"], attempt["source"]))
        for design, kept in found.items()
    }


def judge_again(judge: Judge, folder: Path, attempt: Attempt) -> Judged:
    """A stored design, as the gate and the flow see it today."""
    try:
        source = read_text(folder, attempt["source"])
        certificate = read_text(folder, attempt["certificate"]) if "certificate" in attempt else ""
    except KeyError as text:
        raise UsageError(f"{folder / 'texts'} has lost {text}") from None
    return guarded_check(judge, source, certificate, moves_of(attempt))


def still_accepted(setup: Setup, judge: Judge, attempts: Iterable[Attempt]) -> Iterator[Judged]:
    """Judges each stored design only when it is asked for, and names those that are dropped."""
    for attempt in attempts:
        judged = judge_again(judge, setup.folder, attempt)
        if judged.verdict.accepted:
            yield judged
        else:
            setup.display.say(
                f"Dropped: a design of {judge.design.name} at {attempt['fmax_mhz']:,.0f} MHz is "
                f"now refused: {judged.verdict.reason}"
            )


def fastest(designs: Sequence[Judged]) -> Judged:
    """Of those that the gate accepted; the first one on a tie."""
    return min((d for d in designs if d.verdict.accepted), key=lambda d: d.timing.period_ns)


def write_design(outputs: Outputs, prefix: str, before: Judged, after: Judged) -> Figures:
    """Leave `best.v` with its timing and the original's, and return the figures for a summary.

    `prefix` is empty, or a subfolder with its slash. The original needs no proof of its own.
    """
    write_certified(outputs, f"{prefix}best.v", after)
    for name, judged in (("before", before), ("after", after)):
        timing = asdict(judged.timing)
        del timing["netlist"], timing["certificate"], timing["ends_ns"]
        outputs.write({f"{prefix}{name}.json": json.dumps(timing)})
    return {
        "fmax_mhz": after.timing.fmax_mhz,
        "baseline_fmax_mhz": before.timing.fmax_mhz,
        "area_um2": after.timing.area_um2,
        "baseline_area_um2": before.timing.area_um2,
        "latency": after.verdict.latency,
        "hold_slack_ns": after.timing.hold_slack_ns,
        "flow": after.timing.flow,
        "technology": after.timing.technology,
        "label": after.timing.label,
        "proof": "proved" if after is before else after.verdict.proof,
        "warnings": list(after.verdict.warnings),
    }


def sign_off(setup: Setup, judge: Judge, rewrites: Sequence[Judged], prefix: str) -> Figures:
    """The baseline is routed too, so that a routed figure is compared only with another."""
    config, say = setup.config, setup.display.say
    routed = replace(judge, flow=setup.signoff_flow)
    name, sources = judge.design.name, [(judge.design.baseline, "")]
    sources += ((one.source, one.certificate) for one in rewrites[: config.signoff.designs])
    say(f"Signing off {name}: {len(sources)} designs through {routed.flow.name}")
    with closing(LocalPool(routed.check, config.workers)) as pool:
        futures = [pool.submit(source, certificate) for source, certificate in sources]
        try:
            designs = [future.result() for future in futures]
        except (ToolError, WorkerLost) as error:
            raise StopRun(f"a tool failed in the sign-off of {name}: {error}") from error
    refusals = [design.verdict.reason for design in designs if not design.verdict.accepted]
    for reason in refusals:
        say(f"Refused at sign-off: {reason}")
    if not designs[0].verdict.accepted:
        return {"refused": refusals}
    say(f"{name}, signed off: {describe_gain(designs[0], fastest(designs))}")
    figures = write_design(setup.outputs, prefix, designs[0], fastest(designs))
    return figures | {"refused": refusals}
