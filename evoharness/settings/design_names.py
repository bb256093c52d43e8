"""Decides whether a design that a user names is their own or a bundled one."""

import logging
import os
from os import PathLike
from pathlib import Path

from evoharness.display import short
from evoharness.eda_flow.design import BUNDLED_PREFIX, bundled_names
from evoharness.errors import UsageError

_SOURCE_SUFFIXES = (".v", ".sv", ".vhd", ".vhdl")
_JOURNALS = ("journal.jsonl", "optimize.jsonl")


def path_as_text(path: PathLike[str]) -> str:
    """A `Path` drops its `./`, and is never a bundled name."""
    text = os.fspath(path)
    return f"./{text}" if text in bundled_names() else text


def resolve_design(given: str | PathLike[str], out: Path | None = None) -> str:
    """What to give `load_design`. `out` is the folder that the command will write to.

    A bare name means a bundled design only if nothing suggests the user's own, and even then a
    warning is logged: an `init` that was refused leaves no trace.
    """
    name = given if isinstance(given, str) else path_as_text(given)
    if name not in bundled_names() or Path(name, "design.yaml").is_file():
        return name
    # A run that goes on holds its design to the hash that it stored.
    if not (out and _has_journal(out)) and (sign := _sign_of_own(name, out)):
        raise UsageError(
            f"{name} could be your design, since {sign}, or the bundled one. Yours needs "
            f"{name}/design.yaml, which `evoharness init` writes. For ours, write "
            f"{BUNDLED_PREFIX}{name}."
        )
    logging.getLogger(__name__).warning(
        "Using the bundled design %s, not one of yours: there is no %s/design.yaml.", name, name
    )
    return BUNDLED_PREFIX + name


def _sign_of_own(name: str, out: Path | None) -> str:
    path = Path(name)
    if out and path.absolute() in out.absolute().parents:
        return f"{short(out)} lies in a folder of that name"
    is_run = _has_journal(path) or (out and path.resolve() == out.resolve() and not _has_rtl(path))
    if os.path.lexists(path) and not is_run:
        return f"there is a ./{name}"
    patterns = (f"{below}{name}{suffix}" for below in ("", "*/") for suffix in _SOURCE_SUFFIXES)
    return next((f"there is a {file}" for p in patterns for file in Path().glob(p)), "")


def _has_journal(folder: Path) -> bool:
    return any((folder / journal).is_file() for journal in _JOURNALS)


def _has_rtl(folder: Path) -> bool:
    return any(file.suffix in _SOURCE_SUFFIXES for file in folder.rglob("*"))
