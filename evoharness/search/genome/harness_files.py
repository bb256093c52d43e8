"""The folder that a `files` gene holds: which paths it may have, and reading one from disk."""

import os
import re
from collections.abc import Mapping, Sequence
from difflib import unified_diff
from fnmatch import fnmatchcase
from pathlib import Path

from evoharness.errors import UsageError

HOOK_EVENTS = ("before_turn", "before_tool", "after_tool", "before_answer")
USUAL_PATHS = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/skills/*",
    ".agents/skills/*",
    ".claude/agents/*.md",
    *(f"hooks/{event}.{suffix}" for event in HOOK_EVENTS for suffix in ("py", "sh")),
    "scripts/*",
)
_PLAIN_PATH = re.compile(r"\.?\w[\w .+-]{0,99}(/\.?\w[\w .+-]{0,99}){0,9}")
_PROSE_AND_DATA = (".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".csv", ".v", ".sv", ".vh")


def is_allowed(path: str, patterns: Sequence[str]) -> bool:
    return bool(_PLAIN_PATH.fullmatch(path)) and any(fnmatchcase(path, p) for p in patterns)


def is_code(path: str, text: str) -> bool:
    """Anything is, unless its name shows that it is not."""
    return text.startswith("#!") or path.startswith("hooks/") or not path.endswith(_PROSE_AND_DATA)


def read_folder(folder: Path, patterns: Sequence[str], max_chars: int) -> dict[str, str]:
    """Only the files at these paths, so a whole project can be named."""
    if not folder.is_dir():
        raise UsageError(f"The seed of a files gene is a folder, and {folder} is none.")
    found = {}
    for path in sorted({path for pattern in patterns for path in _candidates(folder, pattern)}):
        name = path.relative_to(folder).as_posix()
        if not (path.is_file() and any(fnmatchcase(name, pattern) for pattern in patterns)):
            continue
        if not path.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{path} is a link that leads out of {folder}. Put a copy there.")
        if path.stat().st_size > 4 * max_chars:
            raise UsageError(f"{path} is over the files gene's max_chars, {max_chars:,}.")
        try:
            found[name] = path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8 text, and a harness holds only that.") from None
    if not found:
        raise UsageError(f"{folder} has no file at any of these paths: {', '.join(patterns)}.")
    return found


def folder_diff(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    lines = list[str]()
    for path in sorted({*before, *after}):
        old, new = (folder.get(path, "").splitlines() for folder in (before, after))
        was, now = (path if path in folder else "/dev/null" for folder in (before, after))
        lines += unified_diff(old, new, was, now, n=2, lineterm="")
    return "\n".join(lines)


def _candidates(folder: Path, pattern: str) -> list[Path]:
    """Below the part of the pattern that has no wildcard. Hidden names there may hold secrets."""
    fixed = re.split(r"[*?[]", pattern)[0]
    if fixed == pattern:
        return [folder / pattern]
    paths = []
    for parent, folders, names in os.walk(folder / fixed.rpartition("/")[0]):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    return paths
