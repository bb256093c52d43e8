"""Writes a file so that a reader, a kill or a full disk never leaves half of it."""

import os
import uuid
from pathlib import Path

from evoharness.errors import UsageError


def write_whole(target: Path, content: str | bytes, *, sync: bool = False) -> None:
    """With `sync`, the content is on the disk before it has its name."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(data)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}") from None
