"""The difference between two genomes, as runs of kept, removed and added text."""

import json
import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import Any, Literal

from evoharness.analysis.report.privacy import public_prose
from evoharness.runs.suite import Genome

Piece = tuple[Literal["key", "kept", "removed", "added", "note"], str]
_CONTEXT = 60
_CONTEXT_LINES = 2
_MOST_LINES = 200
_UNSEEN: Piece = ("note", "changed in text that is not shown")


def changes(before: Genome, after: Genome, files: Collection[str] = ()) -> dict[str, list[Piece]]:
    """By gene, for those that differ, without what a page must leave out.

    For the genes that `files` names, a key is a path and every other piece is one line.
    """
    found = {}
    for name, old, new in _differing(before, after):
        if name in files:
            found[name] = list(_files(*(v if isinstance(v, dict) else {} for v in (old, new))))
        else:
            found[name] = list(_pieces(name, old, new))
    return found


def _differing(before: Genome, after: Genome) -> Iterator[tuple[str, Any, Any]]:
    """`...` stands for a key that one side lacks."""
    pairs = ((name, before.get(name, ...), after.get(name, ...)) for name in {**before, **after})
    return ((name, old, new) for name, old, new in pairs if old != new)


def _pieces(name: str, old: Any, new: Any) -> Iterator[Piece]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, was, now in _differing(old, new):
            yield "key", public_prose(key)
            yield from _pieces(key, was, now)
        return
    old, new = public_prose(old, name), public_prose(new, name)
    if old == new:
        yield _UNSEEN
    elif isinstance(old, str) and isinstance(new, str):
        yield from _matched(re.findall(r"\s*\S+|\s+", old), re.findall(r"\s*\S+|\s+", new), "")
    elif isinstance(old, list) and isinstance(new, list):
        yield from _matched([*map(_text, old)], [*map(_text, new)], ", ")
    else:
        if old is not ...:
            yield "removed", _text(old)
        if new is not ...:
            yield "added", _text(new)


def _files(before: dict[str, str], after: dict[str, str]) -> Iterator[Piece]:
    for path, old, new in _differing(before, after):
        yield "key", public_prose(path) + " (new)" * (old is ...) + " (deleted)" * (new is ...)
        was, now = ("" if text is ... else public_prose(text, path) for text in (old, new))
        pieces = list(_lines(was.splitlines(), now.splitlines()))
        yield from pieces[:_MOST_LINES]
        if len(pieces) > _MOST_LINES:
            yield "note", f"and {len(pieces) - _MOST_LINES:,} more lines"
        elif was == now and ... not in (old, new):
            yield _UNSEEN


def _lines(old: list[str], new: list[str]) -> Iterator[Piece]:
    for index, hunk in enumerate(
        SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES)
    ):
        if index:
            yield "note", "…"
        for tag, old_from, old_to, new_from, new_to in hunk:
            if tag == "equal":
                yield from (("kept", line) for line in old[old_from:old_to])
            else:
                yield from (("removed", line) for line in old[old_from:old_to])
                yield from (("added", line) for line in new[new_from:new_to])


def _matched(old: list[str], new: list[str], joiner: str) -> Iterator[Piece]:
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = joiner.join(old[old_from:old_to]), joiner.join(new[new_from:new_to])
        if tag == "equal":
            long = len(added) > 3 * _CONTEXT
            yield "kept", f"{added[:_CONTEXT]} … {added[-_CONTEXT:]}" if long else added
            continue
        if removed:
            yield "removed", removed
        if added:
            yield "added", added


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
