"""Joins a user's files into one self-contained text, and finds the top module in it."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from evoharness.eda_flow.design import Origin
from evoharness.eda_flow.frontend.preprocess import MAX_SOURCE_BYTES, preprocess
from evoharness.eda_flow.frontend.verilog import COMMENT, STRING, line_at, masked
from evoharness.eda_flow.logic.walks import cone
from evoharness.errors import UsageError

_INCLUDE = re.compile(rf'{COMMENT}|{STRING}|`include\s*"([^"\n]*)"')
_UNIT = re.compile(
    r"(?s)\b(module|interface|package|program)\s+(?:automatic\s+)?\\?([\w$]+)(.*?)\bend\1\b"
    r"(?:\s*:\s*\w+)?"
)
_HAS_PORTS = re.compile(r"\b(?:output|inout)\b|^[^;]*\w\.\w+\s+\w+\s*[,)\[]")

ReadBytes = Callable[[Path], bytes | None]
"""Gives a file's contents, or None if there is no such file."""


class Line(NamedTuple):
    text: str
    file: str
    number: int = 0
    """In that file. A line that no file has is a define, and `file` then says so."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}" if self.number else self.file


class Unit(NamedTuple):
    keyword: str
    body: str


@dataclass(frozen=True)
class Source:
    lines: list[Line]

    @staticmethod
    def of_file(name: str, text: str) -> "Source":
        lines = text.removesuffix("\n").split("\n")
        return Source([Line(line, name, number) for number, line in enumerate(lines, 1)])

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)

    def locate(self, message: str) -> str:
        """`message`, with its line numbers turned into places in the user's files."""

        def place(found: re.Match[str]) -> str:
            return self.lines[min(int(found[1]), len(self.lines)) - 1].place

        return re.sub(r"\b[Ll]ine (\d+)\b(?! of )", place, message)

    def units(self) -> dict[str, Unit]:
        """Each module, interface and package that synthesis reads. "" has what is in none."""
        text = masked(preprocess(self.text, synthesis=True))
        units = {name: Unit(keyword, body) for keyword, name, body in _UNIT.findall(text)}
        return units | {"": Unit("", _UNIT.sub("", text))}

    def without(self, units: Collection[str]) -> "Source":
        text = self.text
        for found in reversed(list(_UNIT.finditer(masked(text)))):
            if found[2] in units:
                breaks = "\0\n" * text.count("\n", *found.span())
                text = f"{text[: found.start()]}{breaks}{text[found.end() :]}"
        lines = zip(text.split("\n"), self.lines, strict=False)
        return Source([line._replace(text=new.strip("\0")) for new, line in lines if new != "\0"])


def read_bytes(file: Path) -> bytes | None:
    try:
        if not file.is_file():
            return None
        if file.stat().st_size > 10 * MAX_SOURCE_BYTES:
            raise UsageError(f"{file} is over the limit of {MAX_SOURCE_BYTES:,} bytes.")
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error


def read_text(file: Path, read: ReadBytes = read_bytes) -> str:
    """With Unix line ends."""
    if file.suffix.lower() in (".vhd", ".vhdl"):
        raise UsageError(f"{file} is VHDL, which is not supported.")
    if (data := read(file)) is None:
        raise UsageError(f"Cannot read {file}: there is no such file.")
    if b"\0" in data:
        raise UsageError(f"{file} is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))


def search_path(origin: Origin) -> list[Path]:
    """Where a file that a source names may be, if it is not beside that source."""
    return [*map(Path, origin.include_dirs), *(Path(file).parent for file in origin.files), Path()]


def gather(origin: Origin, read: ReadBytes = read_bytes) -> Source:
    lines = []
    for name, value in origin.defines.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or "\n" in value:
            raise UsageError(f"Cannot define {name!r}: give NAME or NAME=TEXT, on one line.")
        lines.append(Line(f"`define {name} {value}".rstrip(), f"the define {name}"))

    def has_module(file: Path) -> bool:
        return any(unit[0] == "module" for unit in _UNIT.findall(masked(read_text(file, read))))

    # Headers and packages must precede their users, in whatever order the shell listed them.
    for file in sorted(map(Path, origin.files), key=has_module):
        for line in _inlined(file, search_path(origin), (), read):
            lines.append(line)
            if len(lines) > MAX_SOURCE_BYTES // 4:
                raise UsageError(f"With its includes, {file} is over the limit on source size.")
    return Source(lines)


def choose_top(units: Mapping[str, Unit], top: str | None) -> tuple[str, set[str]]:
    """The top, and the units that it does not need. A testbench has no ports, so is no top."""
    modules = [name for name, unit in units.items() if unit.keyword == "module"]
    uses = {
        name: set(re.findall(r"[\w$]+", unit.body)) & units.keys() - {name}
        for name, unit in units.items()
    }
    if top is None:
        blocks = [name for name in modules if _HAS_PORTS.search(units[name].body)]
        tops = [name for name in blocks if not any(name in uses[other] for other in blocks)]
        if not tops:
            raise UsageError("The files have no module with an output.")
        if len(tops) > 1:
            raise UsageError(f"Name the top module with --top. It could be: {', '.join(tops)}.")
        top = tops[0]
    elif top not in modules:
        raise UsageError(f"There is no module {top}. The files have: {', '.join(modules)}.")
    return top, units.keys() - {"", *cone([top, *uses[""].difference(modules)], uses.__getitem__)}


def find_file(name: str, folders: Sequence[Path], read: ReadBytes) -> Path | None:
    paths = (Path(os.path.normpath(folder / name)) for folder in folders)
    return next((path for path in paths if read(path) is not None), None)


def _inlined(
    file: Path, folders: Sequence[Path], parents: tuple[Path, ...], read: ReadBytes
) -> Iterator[Line]:
    """An include that is not found stays, since it is an error only in a branch that is read."""
    text, parents = read_text(file, read), (*parents, file)

    def lines(start: int, end: int) -> Iterator[Line]:
        numbered = enumerate(text[start:end].removesuffix("\n").split("\n"), line_at(text, start))
        return (Line(line, str(file), number) for number, line in numbered)

    done = 0
    for found in _INCLUDE.finditer(text):
        if included := found[1] and find_file(found[1], [file.parent, *folders], read):
            yield from lines(done, found.start())
            if included not in parents:
                yield from _inlined(included, folders, parents, read)
            done = found.end()
    yield from lines(done, len(text))
