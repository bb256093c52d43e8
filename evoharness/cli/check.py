"""`check`: the full gate on one file, then its timing."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from evoharness.cli.arguments import Parser
from evoharness.cli.config import compose
from evoharness.cli.eda import make_cache, make_flow, prepare_eda
from evoharness.cli.wording import describe_design, describe_path
from evoharness.eda_flow.design import load_design, read_source
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError


def main(argv: list[str]) -> int:
    parser = Parser("check", "Exits 0 if the design is accepted, and 1 if it is refused.")
    parser.add_design()
    parser.add_argument("file", type=Path, metavar="FILE.v")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_overrides("flow=orfs")
    args = parser.parse_intermixed_args(argv)
    config = compose(args.overrides)
    design, source = load_design(args.design), read_source(args.file)
    cache = make_cache(config)
    judge = Judge(design, make_flow(config.flow, cache), cache)
    prepare_eda(judge.flow)
    try:
        judged = judge.check(source)
    except ToolError as error:
        raise UsageError(f"A tool failed, so there is no verdict: {error}") from error
    print(json.dumps(_fields(judge, judged)) if args.json else _text(judge, judged))
    return 0 if judged.verdict.accepted else 1


def _fields(judge: Judge, judged: Judged) -> dict[str, Any]:
    verdict = judged.verdict
    timing = judged.timing if verdict.accepted else None
    return {
        "accepted": verdict.accepted,
        "stage": verdict.stage,
        "reason": verdict.reason,
        "latency": verdict.latency or None,
        "proof": timing and verdict.proof,
        "warnings": verdict.warnings,
        "flow": judge.flow.name,
        "label": timing and timing.label,
        "fmax_mhz": timing and timing.fmax_mhz,
        "target_mhz": judge.design.target_mhz,
        "slack_ns": timing and timing.slack_ns(judge.design.target_mhz),
        "hold_slack_ns": timing and timing.hold_slack_ns,
        "area_um2": timing and timing.area_um2,
        "cells": timing and timing.cells,
    }


def _text(judge: Judge, judged: Judged) -> str:
    verdict = judged.verdict
    if not verdict.accepted:
        return f"Refused ({verdict.stage}): {verdict.reason}"
    timing, target_mhz = judged.timing, judge.design.target_mhz
    slack = f"Slack at {target_mhz:,.0f} MHz: {timing.slack_ns(target_mhz):+.3f} ns"
    if timing.hold_slack_ns is not None:
        slack += f"; hold slack {timing.hold_slack_ns:+.3f} ns"
    lines = [f"Accepted: {verdict.reason}", describe_design(judged), slack, describe_path(timing)]
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in verdict.warnings)])
