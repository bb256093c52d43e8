"""The run's record: an append-only file of rows, and the large texts that they name."""

import json
import os
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from evoharness.errors import UsageError
from evoharness.files import write_whole
from evoharness.runs.rows import FORMAT, Row
from evoharness.runs.suite import StopRun, text_id

JOURNAL = "journal.jsonl"
PART_OF_A_STEP = frozenset({"genome", "archive", "decision", "router"})
"""These count only with the `step` row after them: a step is redone whole or not at all."""

Apply = Callable[[Any, int], None]
"""Takes a row and its offset in the file."""


def replay(path: Path) -> Iterator[tuple[Row, range]]:
    """Each row that counts, with the bytes that it takes in the file.

    A torn end is what a kill or a full disk leaves, and is passed over. A torn middle is damage.
    """
    if not path.is_file():
        raise UsageError(f"{path.parent} is not a run's folder: it has no {path.name}")
    held: list[tuple[Row, range]] = []
    offset = 0
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.endswith(b"\n"):
                break
            try:
                row = json.loads(line)
                kind = row["kind"]
            except (ValueError, TypeError, KeyError):
                # A crash can leave zeros, or the start of a row. Other text is someone's own.
                if lines.read(1) or not line.startswith((b"{", b"\0", b"\n")):
                    raise UsageError(f"{path} is damaged at line {number}") from None
                break
            if number == 1 and row.get("format") != FORMAT:
                raise UsageError(
                    f"{path} has format {row.get('format')}; this version reads format {FORMAT}"
                )
            held.append((row, range(offset, offset + len(line))))
            offset += len(line)
            if kind not in PART_OF_A_STEP:
                yield from held
                held = []


def first_row(path: Path) -> Any:
    """Empty if there is no journal, or it has no whole row yet."""
    if not os.path.lexists(path):
        return {}
    try:
        with path.open("rb") as lines:
            line = lines.readline()
        return dict(json.loads(line)) if line.endswith(b"\n") else {}
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError):
        raise UsageError(f"{path} is damaged at line 1") from None


def read_text(folder: Path, name: str) -> str:
    """Raises `KeyError` unless `name` is the id of a text that the run has stored."""
    path = folder / "texts" / name
    if not (len(name) == len(text_id("")) and name.isalnum() and path.is_file()):
        raise KeyError(name)
    return path.read_bytes().decode()


class Journal:
    """The one writer. Each row goes to `apply` once it is on disk, exactly as on replay."""

    def __init__(self, path: Path, file: FileIO, apply: Apply) -> None:
        self.folder = path.parent
        self._path = path
        self._file = file
        self._apply = apply
        self._lock = threading.Lock()
        self._end = 0
        for row, place in replay(path):
            apply(row, place.start)
            self._end = place.stop
        self._run_id = self.read_row(0)["run_id"] if self._end else uuid.uuid4().hex[:12]

    def append(self, rows: Sequence[Row]) -> None:
        lines = [encode(row, self._run_id) for row in rows]
        with self._lock:
            try:
                # Anything past the last row that counts would swallow the next one.
                if self._file.seek(0, os.SEEK_END) != self._end:
                    self._file.truncate(self._end)
                unwritten = memoryview(b"".join(lines))
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
                os.fsync(self._file.fileno())
            except OSError as error:
                raise StopRun(f"cannot write to {self.folder}: {error.strerror}") from error
            for line in lines:
                self._apply(json.loads(line), self._end)
                self._end += len(line)

    def read_row(self, offset: int) -> Any:
        with self._path.open("rb") as lines:
            lines.seek(offset)
            return json.loads(lines.readline())

    def store(self, text: str) -> str:
        """Keep a large text, and return its id."""
        path = self.folder / "texts" / text_id(text)
        try:
            if not path.exists():
                write_whole(path, text, sync=True)
        except UsageError as error:
            raise StopRun(str(error)) from error
        return path.name

    def read_text(self, name: str) -> str:
        return read_text(self.folder, name)


@contextmanager
def writing(path: Path, apply: Apply) -> Iterator[Journal]:
    """Replay the journal at `path`, if there is one, and hold it against any other writer."""
    folder = path.parent
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # A served report holds it for an instant, to see whether the run is live.
            held.enter_context(FileLock(path.with_suffix(".lock"), timeout=0.5))
            file = held.enter_context(FileIO(path, "a"))
        except Timeout:
            raise UsageError(f"another process is already running {folder}") from None
        except OSError as error:
            raise UsageError(f"cannot write to {folder}: {error.strerror}") from None
        yield Journal(path, file, apply)


def encode(row: Row, run_id: str) -> bytes:
    """One line of the journal."""
    fields = {"kind": row["kind"], "run_id": run_id, **row}
    text = json.dumps(fields, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return text.encode(errors="replace") + b"\n"
