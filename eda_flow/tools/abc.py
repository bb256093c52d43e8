"""Runs the ABC that comes with Yosys."""

from evoharness.eda_flow.tools.process import Files, ToolRun, run_on_files
from evoharness.eda_flow.tools.yosys import yosys_folder


def run_abc(commands: str, files: Files, cpu_limit_s: int) -> ToolRun:
    """ABC exits 0 after an error, so only the files that it wrote show that it worked."""
    return run_on_files([yosys_folder() / "yosys-abc", "-s", "-q", commands], files, cpu_limit_s)
