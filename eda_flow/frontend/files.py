"""Joins a user's files into one self-contained text, and finds the top module in it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.design import read_source
from evoharness.eda_flow.frontend.preprocess import MAX_SOURCE_BYTES, preprocess
from evoharness.eda_flow.frontend.verilog import COMMENT, STRING
from evoharness.eda_flow.logic.walks import cone
from evoharness.errors import UsageError

_INCLUDE = re.compile(rf'{COMMENT}|{STRING}|`include\s*"([^"\n]*)"')
_MODULE = re.compile(r"(?s)\bmodule\s+\\?([\w$]+)(.*?)\bendmodule\b(?:\s*:\s*\w+)?")

Line = tuple[str, str]
"""A line's text, and the file and line that it came from."""


@dataclass(frozen=True)
class Source:
    lines: list[Line]

    @property
    def text(self) -> str:
        return "".join(f"{text}\n" for text, _ in self.lines)

    def locate(self, message: str) -> str:
        """`message`, with its line numbers turned into places in the user's files."""

        def place(found: re.Match[str]) -> str:
            return self.lines[min(int(found[1]), len(self.lines)) - 1][1]

        return re.sub(r"\b[Ll]ine (\d+)\b(?! of the stimulus)", place, message)

    def modules(self) -> dict[str, str]:
        """The text of each module that synthesis reads, less its name."""
        return dict(_MODULE.findall(_masked(preprocess(self.text, synthesis=True))))

    def without(self, modules: Collection[str]) -> "Source":
        text = self.text
        for found in reversed(list(_MODULE.finditer(_masked(text)))):
            if found[1] in modules:
                breaks = "\0\n" * text.count("\n", *found.span())
                text = f"{text[: found.start()]}{breaks}{text[found.end() :]}"
        lines = zip(text.split("\n"), self.lines, strict=False)
        return Source([(new.strip("\0"), place) for new, (_, place) in lines if new != "\0"])


def gather(
    files: Sequence[Path], include_dirs: Sequence[Path], defines: Mapping[str, str]
) -> Source:
    lines = []
    for name, value in defines.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or "\n" in value:
            raise UsageError(f"Cannot define {name!r}: give NAME or NAME=TEXT, on one line.")
        lines.append((f"`define {name} {value}".rstrip(), f"the define {name}"))
    folders = [*include_dirs, *(file.parent for file in files), Path()]
    unique = {file.resolve(): file for file in files}.values()
    # Headers and packages must precede their users, in whatever order the shell listed them.
    for file in sorted(unique, key=lambda file: bool(_MODULE.search(_masked(read_text(file))))):
        for line in _inlined(file, folders, ()):
            lines.append(line)
            if len(lines) > MAX_SOURCE_BYTES // 4:
                raise UsageError(f"With its includes, {file} is over the limit on source size.")
    return Source(lines)


def read_text(file: Path) -> str:
    if file.suffix.lower() in (".vhd", ".vhdl"):
        raise UsageError(f"{file} is VHDL, which is not supported.")
    try:
        if file.stat().st_size > 10 * MAX_SOURCE_BYTES:
            raise UsageError(f"{file} is over the limit of {MAX_SOURCE_BYTES:,} bytes.")
        text = read_source(file)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    if "\0" in text:
        raise UsageError(f"{file} is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
    return text


def choose_top(modules: Mapping[str, str], top: str | None) -> tuple[str, set[str]]:
    """The top, and the modules that it does not need. A testbench has no ports, so is no top."""
    uses = {
        name: set(re.findall(r"[\w$]+", body)) & modules.keys() - {name}
        for name, body in modules.items()
    }
    if top is None:
        blocks = [name for name, body in modules.items() if re.search(r"\boutput\b", body)]
        tops = [name for name in blocks if not any(name in uses[other] for other in blocks)]
        if not tops:
            raise UsageError("The files have no module with an output.")
        if len(tops) > 1:
            raise UsageError(f"Name the top module with --top. It could be: {', '.join(tops)}.")
        top = tops[0]
    elif top not in modules:
        raise UsageError(f"There is no module {top}. The files have: {', '.join(modules)}.")
    return top, modules.keys() - set(cone([top], uses.__getitem__))


def _inlined(file: Path, folders: Sequence[Path], parents: tuple[Path, ...]) -> Iterator[Line]:
    """An include that is not found stays, since it is an error only in a branch that is read."""
    text, parents = read_text(file), (*parents, file.resolve())

    def lines(start: int, end: int) -> Iterator[Line]:
        first = text.count("\n", 0, start) + 1
        for number, line in enumerate(text[start:end].removesuffix("\n").split("\n"), first):
            yield line, f"{file}:{number}"

    done = 0
    for found in _INCLUDE.finditer(text):
        paths = [folder / found[1] for folder in (file.parent, *folders)] if found[1] else []
        if included := next((path for path in paths if path.is_file()), None):
            yield from lines(done, found.start())
            if included.resolve() not in parents:
                yield from _inlined(included, folders, parents)
            done = found.end()
    yield from lines(done, len(text))


def _masked(text: str) -> str:
    """With spaces in place of comments and strings, so that offsets hold."""
    return re.sub(rf"{COMMENT}|{STRING}", lambda found: " " * len(found[0]), text)
