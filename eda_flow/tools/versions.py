"""The versions of the EDA tools and optional packages, and how to get the missing ones."""

import functools
import re
import shutil
from importlib import metadata

from evoharness.eda_flow.tools.process import run_tool, scratch
from evoharness.errors import UsageError

INSTALL = {
    "yosys": "pip install pyosys==0.71",
    "iverilog": "sudo apt-get install iverilog",
    "opensta": "sudo apt-get install opensta",
    "cc": "sudo apt-get install gcc libc6-dev",
    "coloquinte": "pip install coloquinte==0.4.1 (Linux x86-64, Python 3.12 or older)",
    "distributed": "pip install distributed",
    "cocotb": "pip install 'cocotb>=2.1' pytest",
    "pytest": "pip install pytest",
    "openai": "pip install openai",
}
_OPTIONAL = ("distributed", "cocotb", "pytest", "openai")
"""Left out of `tool_versions`, which are part of every cache key."""


@functools.cache
def tool_versions() -> dict[str, str | None]:
    """Each tool's version, or None where it is missing."""
    return {
        "yosys": _package_version("pyosys"),
        "iverilog": _program_version("iverilog", "-V"),
        "opensta": _program_version("sta", "-version"),
        "cc": _program_version("cc", "--version"),
        "coloquinte": _package_version("coloquinte"),
    }


def require_tools(*names: str) -> dict[str, str]:
    """The versions of these tools, or an error that says how to get each missing one."""
    found = {n: _package_version(n) if n in _OPTIONAL else tool_versions()[n] for n in names}
    if missing := [name for name in names if found[name] is None]:
        lines = (f"{name} is missing. Get it with: {INSTALL[name]}" for name in missing)
        raise UsageError("\n".join(lines))
    return {name: version for name, version in found.items() if version}


def _package_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _program_version(name: str, flag: str) -> str | None:
    if shutil.which(name) is None:
        return None
    with scratch() as folder:
        found = re.search(r"\d+\.\d+[\w.]*", run_tool([name, flag], folder, deadline_s=60).output)
    return found[0] if found else None
