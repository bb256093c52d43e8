"""Writes a file so that a reader, a kill or a full disk never leaves half of it."""

from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(text.encode(errors="replace"))
    draft.replace(path)
