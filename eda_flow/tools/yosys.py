"""Runs Yosys and ABC from the `pyosys` wheel. A Yosys error ends its process, hence the child."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from pathlib import Path

from evoharness.eda_flow.tools.process import ToolRun, run_tool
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
        raise UsageError("Yosys is missing. Get it with: pip install pyosys==0.71")
    return Path(spec.origin).parent


def abc_path() -> Path:
    return yosys_folder() / "yosys-abc"


def run_yosys(script: str, cwd: Path, *, cpu_limit_s: int = 120) -> ToolRun:
    """Run `script` in `cwd`. Name files relative to it: Yosys splits paths at spaces."""
    (cwd / "script.ys").write_text(script, encoding="utf-8")
    argv = [sys.executable, "-I", "-S", "-c", _CHILD, str(yosys_folder().parent)]
    return run_tool(argv, cwd, deadline_s=10 * cpu_limit_s, cpu_limit_s=cpu_limit_s)
