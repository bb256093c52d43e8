"""The agent's view of a workspace, and the rules of its genome that these tools enforce."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from evoharness.agents.backends.job import Tool, object_schema
from evoharness.runs.suite import Genome
from evoharness.suites.root_cause.scoring import MAX_LOCATION_CHARS, locate

RULES = ("grounded_search", "max_reads", "max_repeated_reads", "min_batch", "commit_by_turn")

_MAX_BATCH = 8
_READ_LINES = 120
_HITS = 30
_LINE_CHARS = 300

_LINE = {"type": "integer", "minimum": 1}
_CLOSED = {"additionalProperties": False}
_READ = object_schema({"path": {"type": "string"}, "first": _LINE, "last": _LINE}, "path") | _CLOSED
_SEARCHES = {"type": "array", "items": {"type": "string", "minLength": 1}, "maxItems": _MAX_BATCH}
_READS = {"type": "array", "items": _READ, "maxItems": _MAX_BATCH}
_INSPECT = {"type": "object", "properties": {"searches": _SEARCHES, "reads": _READS}} | _CLOSED
_LOCATION = {"type": "string", "maxLength": MAX_LOCATION_CHARS}
_COMMIT = object_schema({"location": _LOCATION}, "location")


class Inspector:
    """The tools of one trial. A request that breaks a rule is refused and counted."""

    def __init__(self, files: Mapping[str, str], genome: Genome, task_text: str) -> None:
        self._files = files
        self._genome = genome
        self._seen = [task_text.lower()]
        self._lines_read: defaultdict[str, set[int]] = defaultdict(set)
        self._reads = 0
        self._repeats = 0
        self._committed = False
        self.violations: Counter[str] = Counter()

    def rules(self) -> dict[str, str]:
        """How each rule that is in force is put to the agent."""
        grounded, reads, repeats, batch, turn = (self._genome[rule] for rule in RULES)
        texts = {
            "grounded_search": grounded
            and "Search only for strings that you have seen in the task or in a result.",
            "max_reads": f"You may make {reads} reads in all.",
            "max_repeated_reads": f"At most {repeats} of them may be mostly of lines already read.",
            "min_batch": batch > 1 and f"Put at least {batch} searches and reads in each call.",
            "commit_by_turn": turn
            and f"After turn {turn} this works only once you have committed.",
        }
        return {rule: text for rule, text in texts.items() if text}

    def tools(self) -> list[Tool]:
        about = (
            "Search and read the workspace. A search is for a literal string, in any case, in the "
            f"names and lines of all files. A read gives up to {_READ_LINES} numbered lines."
        )
        tools = [
            Tool("inspect", " ".join([about, *self.rules().values()]), _INSPECT, self._inspect)
        ]
        if self._genome["commit_by_turn"]:
            about = "Name your leading suspect, as path:line. Your final answer may differ."
            tools.append(Tool("commit", about, _COMMIT, self._commit))
        return tools

    def notices(self) -> dict[int, str]:
        turn = self._genome["commit_by_turn"]
        return {turn: "Call `commit` in this turn, unless you already have."} if turn else {}

    def _commit(self, arguments: Mapping[str, Any], _turn: int) -> str:
        location = locate(arguments["location"], self._files)
        if not location.is_one or not location.files <= self._files.keys():
            return "Not noted: name one file of the workspace and one line."
        self._committed = True
        return "Noted."

    def _inspect(self, arguments: Mapping[str, Any], turn: int) -> str:
        searches, reads = arguments.get("searches", ()), arguments.get("reads", ())
        if 0 < self._genome["commit_by_turn"] < turn and not self._committed:
            return self._refuse("commit_by_turn")
        if not searches and not reads:
            return "Give some searches or reads."
        if len(set(searches)) + len(reads) < self._genome["min_batch"]:
            return self._refuse("min_batch")
        # What this call shows cannot ground its own searches: the agent has not seen it yet.
        seen = "\n".join(self._seen)
        results = [f"## search {text}\n{self._search(text, seen)}" for text in searches]
        results += [f"## read {read['path']}\n{self._read(**read)}" for read in reads]
        return "\n\n".join(results)

    def _search(self, text: str, seen: str) -> str:
        wanted = text.lower()
        if self._genome["grounded_search"] and wanted not in seen:
            return self._refuse("grounded_search")
        hits = [name for name in self._files if wanted in name.lower()]
        hits += [
            f"{name}:{number}: {line.strip()[:_LINE_CHARS]}"
            for name, content in self._files.items()
            if wanted in content.lower()
            for number, line in enumerate(content.split("\n"), 1)
            if wanted in line.lower()
        ]
        more = f"\n[{len(hits) - _HITS} more]" if len(hits) > _HITS else ""
        return self._show(hits[:_HITS]) + more if hits else "No match."

    def _read(self, path: str, first: float = 1, last: float | None = None) -> str:
        name = posixpath.normpath(path)
        if name not in self._files:
            return "The workspace has no such file."
        lines = self._files[name].removesuffix("\n").split("\n")
        end = min(last or len(lines), len(lines), first + _READ_LINES - 1)
        numbers = range(int(first), int(end) + 1)
        if not numbers:
            return f"No such lines: the file has {len(lines)}."
        if self._reads >= self._genome["max_reads"]:
            return self._refuse("max_reads")
        if 2 * len(self._lines_read[name].intersection(numbers)) > len(numbers):
            if self._repeats >= self._genome["max_repeated_reads"]:
                return self._refuse("max_repeated_reads")
            self._repeats += 1
        self._reads += 1
        self._lines_read[name].update(numbers)
        more = f"\n[the file has {len(lines)} lines]" if end < len(lines) else ""
        return self._show([f"{n}: {lines[n - 1][:_LINE_CHARS]}" for n in numbers]) + more

    def _show(self, lines: list[str]) -> str:
        text = "\n".join(lines)
        self._seen.append(text.lower())
        return text

    def _refuse(self, rule: str) -> str:
        self.violations[rule] += 1
        return f"Refused. {self.rules()[rule]}"
