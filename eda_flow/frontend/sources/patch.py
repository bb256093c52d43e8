"""Turns a changed baseline into a patch for the files that the baseline was joined from."""

import difflib
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.sources.files import Line, Source, choose_top
from evoharness.eda_flow.frontend.sources.joined import baseline_source, rejoin, stored_files
from evoharness.eda_flow.refusal import Refusal
from evoharness.errors import UsageError

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class NoPatch(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Patch:
    diff: bytes
    """In the unified format, with each file's own encoding and line ends."""
    files: tuple[str, ...]
    added: int
    removed: int


@functools.lru_cache(maxsize=64)
def changed_lines(before: str, after: str) -> int:
    """Those that are added and those that are removed."""
    return sum(len(old) + len(new) for old, new in _hunks(before, after))


def patch_for(design: Design, source: str) -> Patch:
    """Raises `NoPatch` unless the patched files, joined as `init` does, are `source` again."""
    return _patch(design, source)[0]


def patched_files(design: Design, source: str) -> dict[str, bytes]:
    """All of the user's files, once that patch is applied."""
    return stored_files(design) if source == design.baseline else _patch(design, source)[1]


def _patch(design: Design, source: str) -> tuple[Patch, dict[str, bytes]]:
    lines, files = baseline_source(design).lines, stored_files(design)
    removed = defaultdict[str, set[int]](set)
    added = defaultdict[str, defaultdict[int, list[str]]](lambda: defaultdict(list))
    for old, new in _hunks(design.baseline, source):
        for line in lines[old.start : old.stop]:
            removed[line.file].add(line.number)
        if new:
            file, after = _place(lines, old)
            added[file][after] += new
    if foreign := (removed.keys() | added.keys()) - files.keys():
        raise NoPatch(f"it changes {min(foreign)}, which is in no file")
    names = [name for name in files if name in removed or name in added]
    patched = {name: _patched(files[name], removed[name], added[name]) for name in names}
    try:
        joined = rejoin(design, files | patched).text
        same = _needed(joined, design.top) == _needed(source, design.top)
    except (Refusal, UsageError) as error:
        raise NoPatch(f"the patched files could not be read: {error}") from error
    if not same:
        raise NoPatch("it changes a line that the files share with another place")
    diff = [line for name in names for line in _diff(name, files[name], patched[name])]
    patch = Patch(
        b"".join(diff),
        tuple(names),
        sum(len(new) for of_file in added.values() for new in of_file.values()),
        sum(map(len, removed.values())),
    )
    return patch, files | patched


def _hunks(before: str, after: str) -> Iterator[tuple[range, list[str]]]:
    """The indices of the lines that go, and the lines that come in their place."""
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield range(i, j), new[k:m]


def _place(lines: list[Line], old: range) -> tuple[str, int]:
    """A file, and the number of the line after which new ones go.

    Between an include and the file that has it, they go in that file.
    """
    if old or not old.start:
        return lines[old.start].file, lines[old.start].number - 1
    before, *after = lines[old.start - 1 : old.start + 1]
    if after and after[0].file != before.file and after[0].number > 1:
        return after[0].file, after[0].number - bool(after[0].text.strip())
    return before.file, before.number


def _needed(text: str, top: str) -> list[str]:
    """The words that synthesis reads, less the modules that the top no longer uses."""
    plain = screen(text, synthesis=True)
    source = Source([Line(line, "") for line in plain.split("\n")])
    return source.without(choose_top(source.units(), top)[1]).text.split()


def _patched(data: bytes, removed: set[int], added: dict[int, list[str]]) -> bytes:
    mark = _BYTE_ORDER_MARK * data.startswith(_BYTE_ORDER_MARK)
    old = data.removeprefix(mark).splitlines(keepends=True)
    ending = b"\r\n" if 2 * data.count(b"\r\n") > len(old) else b"\n"
    lines = list[bytes]()
    for number, line in enumerate([b"", *old]):
        lines += [line] if number and number not in removed else []
        for text in added.get(number, ()):
            if lines and not lines[-1].endswith((b"\n", b"\r")):
                lines[-1] += ending
            lines.append(text.encode() + ending)
    return mark + b"".join(lines)


def _diff(name: str, before: bytes, after: bytes) -> Iterator[bytes]:
    """With no `diff --git` line, so that `git apply` takes the names from the current folder."""
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (before, after))
    path = name.encode(errors="surrogateescape") + b"\t" * (" " in name)
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + path, b"b/" + path):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
