"""Runs Yosys from the `pyosys` wheel. A Yosys error ends its process, hence the child."""

import sys
from importlib.util import find_spec
from pathlib import Path

from evoharness.eda_flow.tools.process import Files, ToolRun, run_on_files
from evoharness.eda_flow.tools.versions import INSTALL
from evoharness.errors import UsageError

_CHILD = """
import sys
sys.path.append(sys.argv[1])
from pyosys import libyosys
libyosys.run_pass("script script.ys", libyosys.Design())
"""


def yosys_folder() -> Path:
    spec = find_spec("pyosys")
    if spec is None or spec.origin is None:
        raise UsageError(f"yosys is missing. Get it with: {INSTALL['yosys']}")
    return Path(spec.origin).parent


def run_yosys(script: str, files: Files, cpu_limit_s: int) -> ToolRun:
    argv = [sys.executable, "-I", "-S", "-c", _CHILD, str(yosys_folder().parent)]
    return run_on_files(argv, {**files, "script.ys": script}, cpu_limit_s)


def scripts_beside(file: Path) -> dict[str, str]:
    """The Yosys scripts and the cell maps in a file's folder, by name."""
    return {p.name: p.read_text() for p in file.parent.iterdir() if p.suffix in (".ys", ".v")}
