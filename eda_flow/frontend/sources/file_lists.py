"""Reads the `.f` lists that simulators take: files, include folders and defines."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evoharness.eda_flow.frontend.sources.files import read_text
from evoharness.eda_flow.frontend.verilog import masked
from evoharness.errors import UsageError

_COMMENT = re.compile(r"(?m)(?<!\S)(?:(?://|#).*|/\*(?s:.*?)\*/)")
_FOR_SIMULATORS = re.compile(r"-sv(erilog)?|\+v2k|[-+]+timescale[=+].*|-full64|\+notimingchecks?")


@dataclass
class FileList:
    files: list[Path] = field(default_factory=list)
    include_dirs: list[Path] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    libraries: list[Path] = field(default_factory=list)
    """Folders in which a module's file is found by its name."""
    extensions: list[str] = field(default_factory=list)

    def read(self, listing: Path, parents: tuple[Path, ...] = (), *, beside: bool = False) -> None:
        """A path is relative to the current folder, or else, or with `beside`, to the list's."""
        if listing.resolve() in parents:
            raise UsageError(f"{listing} lists itself.")

        def path(name: str) -> Path:
            return Path(name) if Path(name).exists() and not beside else listing.parent / name

        words = _words(listing)
        for word in words:
            option, value = _option(word, words)
            if option in ("-f", "-F"):
                self.read(path(value), (*parents, listing.resolve()), beside=option == "-F")
            elif option in ("+incdir+", "-I"):
                self.include_dirs += map(path, filter(None, value.split("+")))
            elif option in ("+define+", "-D"):
                for setting in re.split(r"\+(?=[A-Za-z_]\w*(?:[=+]|$))", value.rstrip("+")):
                    name, equals, text = setting.partition("=")
                    self.defines[name] = text if equals else "1"
            elif option == "-y":
                self.libraries.append(path(value))
            elif option == "+libext+":
                self.extensions += filter(None, value.split("+"))
            elif option == "-v" or not word.startswith(("-", "+")):
                self.files.append(path(value))
            elif not _FOR_SIMULATORS.fullmatch(word):
                raise UsageError(f"{listing} has the option {word}, which is not known. Remove it.")

    def add_library_files(self) -> None:
        extensions = self.extensions or [".v", ".sv"]
        offered = {
            file.stem: file
            for folder in reversed(self.libraries)
            for extension in reversed(extensions)
            for file in folder.glob(f"*{extension}")
        }
        for file in self.files if offered else ():
            for name in re.findall(r"\bmodule\s+(\w+)", masked(read_text(file))):
                offered.pop(name, None)
        for file in self.files if offered else ():
            named = dict.fromkeys(re.findall(r"\w+", masked(read_text(file))))
            self.files += [offered.pop(name) for name in named if name in offered]


def _words(listing: Path) -> Iterator[str]:
    def expanded(found: re.Match[str]) -> str:
        if (name := found[0].strip("$(){}")) not in os.environ:
            raise UsageError(f"{listing} uses the environment variable {name}, which is not set.")
        return os.environ[name]

    # A quote in a value such as 8'hff belongs to it.
    lexer = shlex.shlex(_COMMENT.sub("", read_text(listing)).replace("\\\n", " "), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.quotes = True, "", '"'
    try:
        return iter([re.sub(r"\$(?:\w+|\{\w+\}|\(\w+\))", expanded, word) for word in lexer])
    except ValueError as error:
        raise UsageError(f"Cannot read {listing}: {error}.") from None


def _option(word: str, following: Iterator[str]) -> tuple[str, str]:
    """Any option in `word`, and its value, which may be the next word."""
    if word in ("-f", "-F", "-y", "-v", "-I", "-D"):
        return word, next(following, "")
    found = re.match(r"\+(?:incdir|define|libext)\+|-[ID]", word)
    return (found[0], word[found.end() :]) if found else ("", word)
