"""Reads a location out of an answer in any wording, and scores it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from evoharness.suites.root_cause.bugs import LOG, Answer, Bug
from evoharness.suites.single_job import Grade

Scoring = Literal["exact", "graded"]

SUCCESS = 0.8
MAX_LOCATION_CHARS = 20_000
_NEAR_LINES = 5

_CHANGE = r"(?:(?:recommended|suggested|proposed)[ _])?(?:change|fix|recommendation)"
_REASON = r"explanation|reason(?:ing)?|rationale"
_CHANGE_FIELD = re.compile(rf'"(?:{_CHANGE}|{_REASON})"\s*:\s*"((?:[^"\\]|\\.)*)"', re.I)
_CHANGE_LABEL = re.compile(rf"(.*)\b{_CHANGE}\**\s*:(.*)", re.I | re.S)

_NUMBER = r"\d{1,9}(?!\w|'[sbodh]|[- ]bit)"
_RANGE = r"\s*(?:[-\u2013\u2014]|\.\.|to|through)\s*"
_DOUBT = r"\b(?:or|also|either|else|maybe|perhaps|possibly|alternatively|could|might)\b"
_AFTER_FILE = r"\0[\s`*\"']*[:(,@#]?"
_AFTER_WORD = r"\b(?:\w+_)?(?:lines?|lineno|ln)(?:[ _]?(?:numbers?|no\.?|end))?|\bL(?=\d)"
_AFTER_DOUBT = rf"(?<!\d ){_DOUBT}(?: (?:be|at|on))*"
_LIST = rf"(?:[\s,;:/&|(]|{_DOUBT}|\b(?:and|at|on)\b)+"
# A number after a second colon is a column.
_LINES = re.compile(
    rf"(?:{_AFTER_FILE}|{_AFTER_WORD}|{_AFTER_DOUBT})[\s`*\"':=#\[]*"
    rf"({_NUMBER})(?::\d+)?((?:(?:{_RANGE}|{_LIST})L?{_NUMBER})*)",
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
    if fields := _CHANGE_FIELD.findall(text):
        return _CHANGE_FIELD.sub("", text), " ".join(fields)
    labelled = _CHANGE_LABEL.match(text)
    if labelled is None:
        return text, ""
    # An answer that opens with its change can name the place only there.
    return labelled[1] if re.search(r"\w", labelled[1]) else text, labelled[2].strip()


def locate(text: str, workspace: Collection[str]) -> Location:
    """What `text` points to. A sentence with no line and no doubt in it only explains."""
    claims = [
        sentence
        for sentence in re.split(r"(?<=\.)\s+", text)
        if re.search(_DOUBT, sentence, re.I) or _mentions(sentence, workspace).lines
    ]
    claimed = _mentions(" ".join(claims), workspace)
    return claimed if claimed.files else _mentions(text, workspace)


def _mentions(text: str, workspace: Collection[str]) -> Location:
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
        text = re.sub(rf"(?<![\w./-])(?:[\w.-]*/)*(?:{names})(?![\w/]|\.\w)", note, text)
    lists = ["".join(found) for found in _LINES.findall(text)]
    lines = frozenset(int(number) for found in lists for number in re.findall(r"\d+", found))
    is_range = len(lines) == 2 and (
        any(re.fullmatch(rf"\d+{_RANGE}L?\d+", found, re.I) for found in lists)
        or bool(re.search(r"end_line|line_end", text))
    )
    return Location(frozenset(files), lines, is_range)


def _meant(written: str, up_to_it: str, workspace: Collection[str]) -> Iterator[str]:
    """The file whose whole path was written, or else all those that end as written."""
    whole = [
        name
        for name in workspace
        if up_to_it.endswith(name) and re.search(rf"(?<![\w.-]){re.escape(name)}\Z", up_to_it)
    ]
    if whole:
        yield max(whole, key=len)
    else:
        ending = "/" + written.removeprefix("./")
        yield from [name for name in workspace if name.endswith(ending)] or [written]


def graded(bug: Bug, place: str, change: str, scoring: Scoring) -> Grade:
    if len(place) > MAX_LOCATION_CHARS:
        return Grade("malformed", f"the location is over {MAX_LOCATION_CHARS} characters")
    location = locate(place, bug.files)
    if location.is_several:
        return Grade("failed", "the answer names several places")
    if not location.is_one:
        return Grade("malformed", "the answer does not name both a file and a line")
    points = score(location, change, bug.declared.answer, scoring)
    if points >= SUCCESS:
        return Grade("passed", "the answer names the root cause", points)
    return Grade("failed", "the answer names another place", points)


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
