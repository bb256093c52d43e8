"""The difference between two genomes, as runs of kept, removed and added text."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, Literal

from evoharness.runs.suite import Genome

Piece = tuple[Literal["key", "kept", "removed", "added"], str]
_CONTEXT = 60


def changes(before: Genome, after: Genome) -> dict[str, list[Piece]]:
    """By gene, for those that differ."""
    pairs = ((name, before.get(name, ...), after.get(name, ...)) for name in {**before, **after})
    return {name: list(_pieces(old, new)) for name, old, new in pairs if old != new}


def _pieces(old: Any, new: Any) -> Iterator[Piece]:
    """`...` stands for a key that one side lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, pieces in changes(old, new).items():
            yield "key", key
            yield from pieces
    elif isinstance(old, str) and isinstance(new, str):
        yield from _matched(re.findall(r"\s*\S+|\s+", old), re.findall(r"\s*\S+|\s+", new), "")
    elif isinstance(old, list) and isinstance(new, list):
        yield from _matched([*map(_text, old)], [*map(_text, new)], ", ")
    else:
        if old is not ...:
            yield "removed", _text(old)
        if new is not ...:
            yield "added", _text(new)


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
