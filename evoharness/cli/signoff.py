"""Routes the best few designs at the end of a run that used the built-in flow."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from evoharness.cli.config import Config
from evoharness.cli.eda import make_flow
from evoharness.cli.wording import describe_gain
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.tools.process import ToolError
from evoharness.runs.executors.child import WorkerLost
from evoharness.runs.executors.local import LocalPool
from evoharness.runs.suite import StopRun
from evoharness.suites.timing.best import fastest, write_design


def sign_off(config: Config, judge: Judge, sources: Sequence[str], folder: Path) -> dict[str, Any]:
    """The baseline is routed too, so that a routed figure is compared only with another."""
    routed = replace(judge, flow=make_flow(config.signoff.flow, judge.cache))
    name, sources = judge.design.name, [judge.design.baseline, *sources[: config.signoff.designs]]
    print(f"Signing off {name}: {len(sources)} designs through {routed.flow.name}", flush=True)
    with closing(LocalPool(routed.check, config.workers)) as pool:
        futures = [pool.submit(source) for source in sources]
        try:
            designs = [future.result() for future in futures]
        except (ToolError, WorkerLost) as error:
            raise StopRun(f"a tool failed in the sign-off of {name}: {error}") from error
    refusals = [design.verdict.reason for design in designs if not design.verdict.accepted]
    for reason in refusals:
        print(f"Refused at sign-off: {reason}")
    if not designs[0].verdict.accepted:
        return {"refused": refusals}
    print(f"{name}, signed off: {describe_gain(designs[0], fastest(designs))}")
    return write_design(folder, designs[0], fastest(designs)) | {"refused": refusals}
