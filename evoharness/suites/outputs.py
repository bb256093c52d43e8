"""Makes sure, before a run spends anything, that it will be able to write its results."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from evoharness.files import NotOurs, Outputs
from evoharness.runs.journal import JOURNAL, first_row
from evoharness.runs.suite import text_id

_FIRST_ROW = b'{"kind":"run"'
_DELIVERED = (".v", ".sdc")


@dataclass(frozen=True)
class Results:
    """The files that a run will write."""

    patterns: Collection[str] = ()
    """Globs, below the run's folder."""
    known_texts: Collection[str] = ()
    """What release 0.2.0 may have put in them, beside the texts that the run has stored."""


def claim(outputs: Outputs, results: Results, unless_changed: Collection[str] = ()) -> None:
    """Raises `NotOurs` if a file is in the way. Those named `unless_changed` never are."""
    folder = outputs.folder
    found = (path for pattern in results.patterns for path in sorted(folder.glob(pattern)))
    names = [path.relative_to(folder).as_posix() for path in found]
    if _has_begun(folder / JOURNAL) and not outputs.has_record():
        for name in (*names, *unless_changed):
            if (folder / name).is_file():
                _adopt(outputs, name, results.known_texts)
    outputs.check(names)


def _has_begun(journal: Path) -> bool:
    """A file that only has the journal's name would be cut off as a torn row."""
    if first_row(journal).get("kind") == "run":
        return True
    if journal.exists() and not _FIRST_ROW.startswith(journal.read_bytes()[: len(_FIRST_ROW)]):
        raise NotOurs(f"{journal} is not a run's journal. Move it away, or choose another folder.")
    return False


def _adopt(outputs: Outputs, name: str, known_texts: Collection[str]) -> None:
    """Release 0.2.0 kept no record. A design or its constraints can be checked all the same."""
    text = (outputs.folder / name).read_bytes().decode(errors="replace")
    if text in known_texts or (outputs.folder / "texts" / text_id(text)).is_file():
        outputs.adopt(name)
    elif not name.endswith(_DELIVERED):
        outputs.adopt(name, keep_copy=True)
