"""Writes files whole, and where a user may have files, replaces only those that are ours."""

import hashlib
import logging
import os
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from evoharness.errors import UsageError

RECORD = ".evoharness-written"
_ANY_NAME = "surrogateescape"
Content = str | bytes


class NotOurs(UsageError):
    """A file that is in the way was written or changed by someone else."""


@dataclass(frozen=True)
class Outputs:
    """The files that one `writer`, such as `query`, leaves in a folder, by relative name.

    A file is replaced or deleted only if that writer gave it these very bytes under this name.
    `RECORD` has a line for each write. It is only appended to, and before the file is replaced,
    so that neither a kill nor a second process can make a file of ours look like a stranger's.
    """

    folder: Path
    writer: str

    def may_write(self, name: str) -> bool:
        """Whether the place is empty, or holds an unchanged file of ours."""
        path = self.folder / name
        if not os.path.lexists(path):
            return True
        digests = self._record().get(name)
        if not digests or path.is_symlink() or not path.is_file():
            return False
        return _digest(path.read_bytes()) in digests

    def check(self, names: Iterable[str]) -> None:
        """Raise `NotOurs` unless all of them may be written. Call it before any long work."""
        if taken := [name for name in names if not self.may_write(name)]:
            faults = (
                f"{self.folder / name} has been changed since evoharness wrote it."
                if self.wrote(name)
                else f"{self.folder / name} is already there, and is not as evoharness's "
                f"{self.writer} wrote it."
                for name in taken
            )
            them = "it" if len(taken) == 1 else "them"
            raise NotOurs(f"{' '.join(faults)} Move {them} away, or write to another place.")

    def write(self, files: Mapping[str, Content]) -> None:
        """Write all of them, or none if one is in the way. A file that is right already stays."""
        encoded = {name: _encoded(content) for name, content in files.items()}
        new = {name: data for name, data in encoded.items() if not self._holds(name, data)}
        self.check(new)
        for name, data in encoded.items():
            self._note(name, data)
            if name in new:
                write_whole(self.folder / name, data)

    def write_folder(self, subfolder: str, files: Mapping[str, Content]) -> None:
        """`write` into `subfolder`, and remove what we wrote there earlier that is not wanted."""
        wanted = {f"{subfolder}/{name}": content for name, content in files.items()}
        self.write(wanted)
        for name in self.written():
            if name.startswith(f"{subfolder}/") and name not in wanted:
                self.remove(name)

    def remove(self, name: str) -> None:
        """Any other file than an unchanged one of ours stays."""
        if self.may_write(name):
            (self.folder / name).unlink(missing_ok=True)
        if self.wrote(name) and all(path.name == RECORD for path in self.folder.iterdir()):
            (self.folder / RECORD).unlink()

    def written(self) -> list[str]:
        """The files that we wrote and that are still there, changed or not."""
        return [name for name in self._record() if os.path.lexists(self.folder / name)]

    def has_record(self) -> bool:
        return bool(self._record())

    def wrote(self, name: str) -> bool:
        return name in self._record()

    def adopt(self, name: str, *, keep_copy: bool = False) -> None:
        """Count a file that is there as ours: a tool's, or one of a release that kept no record.

        Where nothing shows that it is unchanged, `keep_copy` saves it as `NAME.bak` first.
        """
        path = self.folder / name
        data = path.read_bytes()
        if keep_copy:
            copies = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
            copy = next(copy for copy in copies if not os.path.lexists(copy))
            write_whole(copy, data, sync=True)
            logging.getLogger(__name__).warning("In case you edited %s, it is in %s.", path, copy)
        self._note(name, data)

    def _holds(self, name: str, data: bytes) -> bool:
        path = self.folder / name
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data

    def _record(self) -> dict[str, set[str]]:
        path, digests = self.folder / RECORD, dict[str, set[str]]()
        lines = path.read_text("ascii", "replace").splitlines() if path.is_file() else []
        for words in map(str.split, lines):
            if len(words) == 3 and words[0] == self.writer:
                digests.setdefault(unquote(words[2], errors=_ANY_NAME), set()).add(words[1])
        return digests

    def _note(self, name: str, data: bytes) -> None:
        if (digest := _digest(data)) in self._record().get(name, ()):
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / RECORD).open("a", encoding="ascii") as record:
                # The line break comes first, so that a line torn by a full disk spoils no other.
                record.write(f"\n{self.writer} {digest} {quote(name, errors=_ANY_NAME)}")
        except OSError as error:
            raise UsageError(f"cannot write {self.folder / name}: {error.strerror}") from None


def _encoded(content: Content) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def write_whole(target: Path, content: Content, *, sync: bool = False) -> None:
    """Replace `target` so that a reader, a kill or a full disk never leaves half of it.

    It is for stores that no user edits, such as the cache; anything else goes through `Outputs`.
    With `sync`, the content is on the disk before it has its name.
    """
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(_encoded(content))
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}") from None
