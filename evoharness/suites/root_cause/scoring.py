"""Reads a location out of an answer in any wording, and scores it."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from evoharness.suites.root_cause.bugs import LOG, Answer

Scoring = Literal["exact", "graded"]

SUCCESS = 0.8
MAX_LOCATION_CHARS = 4000
_NEAR_LINES = 5

_CHANGE = re.compile(
    r"\b(?:(?:recommended|suggested|proposed)[ _])?(?:change|fix|recommendation)[\"*]*\s*:", re.I
)
_NUMBER = r"\d{1,9}(?!\w|'[sbodh])"
_RANGE = r"(?:[-\u2013\u2014]|\.\.|to|through)"
_HEDGE = r"(?:[\s,;/&|(]|\b(?:or|and|also|else|maybe|perhaps|possibly|probably|at|on)\b)+"
_LINES = re.compile(
    rf"(?:\0[\s`*\"']*[:(,@#]?|\b(?:\w+_)?(?:lines?|lineno|ln)(?:[ _]?(?:numbers?|no\.?|end))?"
    rf"|\bL(?=\d))[\s`*\"':=#\[]*"
    rf"({_NUMBER}(?::\d+)?(?:(?:\s*{_RANGE}\s*|{_HEDGE})L?{_NUMBER}(?![- ]bit))*)",
    re.I,
)


@dataclass(frozen=True)
class Location:
    files: frozenset[str]
    lines: frozenset[int]
    """Of a range, its two ends."""
    is_range: bool

    @property
    def is_several(self) -> bool:
        return len(self.files) > 1 or (len(self.lines) > 1 and not self.is_range)

    @property
    def is_one(self) -> bool:
        return bool(self.files and self.lines) and not self.is_several


def split_answer(text: str) -> tuple[str, str]:
    """The location and the change, from an answer that came as one text."""
    with suppress(ValueError, RecursionError):
        fields = json.loads(text[text.index("{") : text.rindex("}") + 1])
        changes = [fields.pop(key) for key in list(fields) if _CHANGE.fullmatch(f"{key}:")]
        if changes:
            around = text[: text.index("{")] + text[text.rindex("}") + 1 :]
            return json.dumps(fields) + around, " ".join(map(str, changes))
    location, *changes = _CHANGE.split(text, maxsplit=1)
    return location, "".join(changes).strip()


def locate(text: str, workspace: Collection[str]) -> Location:
    """Every file and line that `text` names."""
    # JSON escapes accents, and may escape slashes; Windows turns them round.
    text = re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
    text = re.sub(r"\\+/?", "/", text)
    text = re.sub(rf"{re.escape(LOG)}(?::\d+)?", " ", text)
    files: set[str] = set()

    def note(found: re.Match[str]) -> str:
        files.update(_meant(found[0], found.string[: found.end()], workspace))
        return "\0"

    paths = [PurePosixPath(name) for name in workspace]
    known = [re.escape(path.name) for path in paths if path.name in text]
    unknown = [rf"[\w-]+{re.escape(suffix)}" for suffix in {p.suffix for p in paths} - {""}]
    if names := "|".join([*sorted(known, key=len, reverse=True), *unknown]):
        text = re.sub(rf"(?<![\w.-])(?:[\w.-]*/)*(?:{names})(?![\w/]|\.\w)", note, text)
    # A number after the second colon is a column.
    lists = {re.sub(r":\d+", "", found) for found in _LINES.findall(text)}
    lines = frozenset(int(number) for found in lists for number in re.findall(r"\d+", found))
    is_range = len(lines) == 2 and (
        any(re.fullmatch(rf"\d+\s*{_RANGE}\s*L?\d+", found, re.I) for found in lists)
        or bool(re.search(r"end_line|line_end", text))
    )
    return Location(frozenset(files), lines, is_range)


def _meant(written: str, up_to_it: str, workspace: Collection[str]) -> Iterator[str]:
    """The file whose whole path was written, or else all those that end as written."""
    whole = [n for n in workspace if re.search(rf"(?<![\w.-]){re.escape(n)}\Z", up_to_it)]
    if whole:
        yield max(whole, key=len)
    else:
        ending = "/" + written.removeprefix("./")
        yield from [name for name in workspace if name.endswith(ending)] or [written]


def score(location: Location, change: str, answer: Answer, scoring: Scoring) -> float:
    """From 0 to 1. The exact line alone reaches `SUCCESS`; a line near it needs the change too."""
    if not location.is_one or location.files != {answer.file}:
        return 0.0
    named = range(min(location.lines), max(location.lines) + 1)
    if len(named) > len(answer.lines) + 2 * _NEAR_LINES:
        return 0.0
    miss = max(min(abs(line - right) for right in answer.lines) for line in named)
    if scoring == "exact":
        return float(miss == 0)
    said = _squeezed(change)
    found = [any(_squeezed(term) in said for term in group) for group in answer.terms]
    closeness = max(0.0, 1 - miss / _NEAR_LINES)
    return round(0.3 + 0.5 * closeness + 0.2 * sum(found) / max(len(found), 1), 3)


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())
