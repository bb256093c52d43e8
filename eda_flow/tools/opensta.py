"""Runs OpenSTA."""

import re

from evoharness.eda_flow.tools.process import Files, ToolError, ToolRun, run_on_files

_END = "end of script"


def run_opensta(script: str, files: Files, cpu_limit_s: int) -> ToolRun:
    """OpenSTA carries on after an error, to a slack that looks right. Here any is a `ToolError`."""
    argv = ["sta", "-no_init", "-no_splash", "-exit", "script.tcl"]
    run = run_on_files(argv, {**files, "script.tcl": f'{script}\nputs "{_END}"\n'}, cpu_limit_s)
    if complaint := re.search(r"^(Error|Warning)\b.*", run.output, re.MULTILINE):
        raise ToolError(f"OpenSTA: {complaint[0]}")
    if run.returncode == 0 and not run.output.rstrip().endswith(_END):
        raise ToolError(f"OpenSTA stopped early: {run.output[-500:].strip()}")
    return run
