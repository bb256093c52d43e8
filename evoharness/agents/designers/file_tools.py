"""The tools with which a model lists, reads, searches and edits files that are held in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evoharness.agents.backends.job import Tool, ToolFault, object_schema
from evoharness.eda_flow.frontend.verilog import line_at

_READ_LINES, _READ_CHARS = 400, 24_000
_HITS, _HIT_CHARS = 40, 200
_TEXT = {"type": "string"}
_WORDS = {"type": "string", "minLength": 1}
_LINE = {"type": "integer", "minimum": 1}


def listing(files: Mapping[str, str]) -> list[str]:
    return [f"{name} ({len(lines_of(text)):,} lines)" for name, text in files.items()]


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


@dataclass(frozen=True)
class FileTools:
    files: dict[str, str]

    def tools(self) -> list[Tool]:
        return [
            Tool("list_files", "List the design's files.", object_schema({}), self._list),
            Tool(
                "read_file",
                f"Read a file, with line numbers, up to {_READ_LINES} lines at a time.",
                object_schema({"path": _TEXT, "first": _LINE, "last": _LINE}, "path"),
                self._read,
            ),
            Tool(
                "search_files",
                "Find the lines that hold a literal text, in all files.",
                object_schema({"text": _WORDS}, "text"),
                self._search,
            ),
            Tool(
                "edit_file",
                "Replace `old` by `new` in a file. `old` must be there just once; or else give "
                "the `line` on which it begins. You may submit in the same turn as you edit.",
                object_schema(
                    {"path": _TEXT, "old": _WORDS, "new": _TEXT, "line": _LINE},
                    *("path", "old", "new"),
                ),
                self._edit,
                changes_answer=True,
            ),
        ]

    def _list(self, _arguments: Mapping[str, Any], _turn: int) -> str:
        return "\n".join(listing(self.files))

    def _read(self, arguments: Mapping[str, Any], _turn: int) -> str:
        lines = lines_of(self.files[self._name(arguments["path"])])
        first = int(arguments.get("first", 1))
        last = min(int(arguments.get("last", len(lines))), len(lines), first + _READ_LINES - 1)
        if first > last:
            raise ToolFault(f"No such lines: the file has {len(lines)}.")
        text = "\n".join(f"{number}: {lines[number - 1]}" for number in range(first, last + 1))
        is_whole = last == len(lines) and len(text) <= _READ_CHARS
        return text if is_whole else f"{text[:_READ_CHARS]}\n[the file has {len(lines)} lines]"

    def _search(self, arguments: Mapping[str, Any], _turn: int) -> str:
        hits = [
            f"{name}:{number}: {line.strip()[:_HIT_CHARS]}"
            for name, text in self.files.items()
            for number, line in enumerate(lines_of(text), 1)
            if arguments["text"] in line
        ]
        more = [f"[{len(hits) - _HITS} more]"] * (len(hits) > _HITS)
        return "\n".join([*hits[:_HITS], *more]) or "No match."

    def _edit(self, arguments: Mapping[str, Any], _turn: int) -> str:
        name, old, new = self._name(arguments["path"]), arguments["old"], arguments["new"]
        text, starts = self.files[name], list[int]()
        while len(starts) < 1000 and (at := text.find(old, starts[-1] + 1 if starts else 0)) >= 0:
            starts.append(at)
        numbers = {at: line_at(text, at) for at in starts}
        chosen = [at for at in starts if numbers[at] == arguments.get("line")]
        if len(chosen := starts if len(starts) == 1 else chosen) != 1:
            where = ", ".join(map(str, list(numbers.values())[:20]))
            raise ToolFault(
                f"Nothing was changed: `old` begins on each of the lines {where}. Give `line`."
                if starts
                else f"Nothing was changed: {name} does not hold `old`. White space counts."
            )
        if "\0" in new:
            raise ToolFault("Nothing was changed: `new` holds a zero byte.")
        self.files[name] = text[: chosen[0]] + new + text[chosen[0] + len(old) :]
        return f"Changed {name}:{numbers[chosen[0]]}."

    def _name(self, path: str) -> str:
        """The end of a path does, if only one file has it."""
        ending = "/" + path.removeprefix("./")
        alike = (
            [path] if path in self.files else [n for n in self.files if f"/{n}".endswith(ending)]
        )
        if len(alike) != 1:
            raise ToolFault(f"There is no one file {path}. `list_files` names them.")
        return alike[0]
