"""Identifies the code behind a cached result, so that an upgrade keeps what it cannot change."""

import functools
import hashlib
import re
from pathlib import Path
from typing import NamedTuple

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
    reached, waiting = set[str](), {module}
    while waiting:
        reached |= waiting
        waiting = {name for importer in waiting for name in _read(importer).imports} - reached
    return {path for name in reached for path in _read(name).files}


class _Module(NamedTuple):
    files: list[Path]
    imports: list[str]
    """With each name that it takes from them, since that may be a module too."""


@functools.cache
def _read(module: str) -> _Module:
    """Empty for a name that is no module."""
    base, found = _ROOT.joinpath(*module.split(".")), _Module([], [])
    for path in filter(Path.is_file, (base.with_suffix(".py"), base / "__init__.py")):
        found.files.extend([path, *(p for p in path.parent.iterdir() if p.suffix in _SCRIPTS)])
        for imported, names in _IMPORT.findall(path.read_text("utf-8")):
            found.imports.append(imported)
            found.imports.extend(f"{imported}.{name}" for name in re.findall(r"\w+", names))
    return found
