"""Identifies the code behind a cached result, so that an upgrade keeps what it cannot change."""

import functools
import hashlib
import re
from pathlib import Path

from evoharness.eda_flow.tools.versions import tool_versions

_ROOT = Path(__file__).parents[3]
"""The folder that holds the package."""
_IMPORT = re.compile(r"^ *from (evoharness\.[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_SCRIPTS = (".ys", ".tcl", ".v", ".c")


@functools.cache
def code_fingerprint(module: str) -> str:
    """A digest of the tools' versions and of `files_behind(module)`."""
    digest = hashlib.sha256(repr(tool_versions()).encode())
    for path in sorted(files_behind(module)):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def files_behind(module: str) -> set[Path]:
    """A module, all that it imports from this package, and the tool scripts beside them."""
    found: set[Path] = set()
    waiting = [module]
    while waiting:
        base = _ROOT.joinpath(*waiting.pop().split("."))
        for path in {base.with_suffix(".py"), base / "__init__.py"} - found:
            if path.is_file():
                found.add(path)
                for imported, names in _IMPORT.findall(path.read_text("utf-8")):
                    waiting += [imported, *(f"{imported}.{n}" for n in re.findall(r"\w+", names))]
    folders = {path.parent for path in found}
    return found | {p for folder in folders for p in folder.iterdir() if p.suffix in _SCRIPTS}
