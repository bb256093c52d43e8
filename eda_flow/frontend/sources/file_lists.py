"""Reads the `.f` lists that simulators take: files, include folders and defines."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evoharness.eda_flow.frontend.sources.files import read_text
from evoharness.eda_flow.frontend.verilog import masked
from evoharness.errors import UsageError

_COMMENT = re.compile(r'("[^"\n]*")|(?<!\S)(?:(?://|#).*|/\*(?s:.*?)\*/)|//(?!\S).*')
_WORD = re.compile(r'(?:\\"|"[^"\n]*"|\S)+')
_NEXT_DEFINE = re.compile(r'\+(?=[A-Za-z_]\w*(?:[=+]|$))(?=[^"]*(?:"[^"]*"[^"]*)*$)')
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
            name = name.replace('"', "").replace("\\", "/")
            return Path(name) if Path(name).exists() and not beside else listing.parent / name

        words = _words(listing)
        for word in words:
            option, value = _option(word, words)
            if option in ("-f", "-F"):
                self.read(path(value), (*parents, listing.resolve()), beside=option == "-F")
            elif option in ("+incdir+", "-I"):
                folders = [value] if option == "-I" else value.split("+")
                self.include_dirs += map(path, filter(None, folders))
            elif option in ("+define+", "-D"):
                self._define([value] if option == "-D" else _NEXT_DEFINE.split(value.rstrip("+")))
            elif option == "-y":
                self.libraries.append(path(value))
            elif option == "+libext+":
                self.extensions += filter(None, value.split("+"))
            elif option == "-v" or not word.startswith(("-", "+")):
                self.files.append(path(value))
            elif not _FOR_SIMULATORS.fullmatch(word):
                raise UsageError(f"{listing} has the option {word}, which is not known. Remove it.")

    def _define(self, settings: list[str]) -> None:
        for setting in settings:
            name, equals, text = setting.partition("=")
            self.defines[name] = text.replace('\\"', '"') if equals else "1"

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

    # As in a simulator, and not in a shell: the quotes in a define's value belong to it.
    text = _COMMENT.sub(lambda found: found[1] or " ", read_text(listing)).replace("\\\n", " ")
    words = _WORD.findall(text)
    if unclosed := [word for word in words if word.count('"') % 2]:
        raise UsageError(f"Cannot read {listing}: the quote in {unclosed[0]} is not closed.")
    return iter([re.sub(r"\$(?:\w+|\{\w+\}|\(\w+\))", expanded, word) for word in words])


def _option(word: str, following: Iterator[str]) -> tuple[str, str]:
    """Any option in `word`, and its value, which may be the next word."""
    if word in ("-f", "-F", "-y", "-v", "-I", "-D"):
        return word, next(following, "")
    found = re.match(r"\+(?:incdir|define|libext)\+|-[ID]", word)
    return (found[0], word[found.end() :]) if found else ("", word)
