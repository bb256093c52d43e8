"""Shows a model the slow paths as lines of its files, and the modules that they cross."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from evoharness.agents.designers.file_tools import lines_of
from evoharness.eda_flow.flows.timing import Timing
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.sources.files import Source
from evoharness.eda_flow.frontend.verilog import line_at, masked
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.rewrites.regions.advice import SlowLine, slow_lines
from evoharness.eda_flow.rewrites.regions.slowness import Slowness

SHOWN_CHARS = 20_000
_AROUND = 12
"""Lines on each side of a slow one, in a module that is too long to show."""
_BUSY_FANOUT = 8
_MODULE = re.compile(r"(?s)\bmodule\b.*?\bendmodule\b")


class SlowSource:
    def __init__(self, judge: Judge, source: Source) -> None:
        read = elaborate(judge.design, screen(source.text, synthesis=True), judge.cache)
        self._slowness, self._source = Slowness(read, judge.cache), source

    def describe(self, timing: Timing, count: int, *, with_lines: bool = True) -> str:
        """One path for each end point's whole word. The lines are those of this source."""
        said = []
        for start, end, period_ns in self._paths(timing)[:count]:
            way = f"From {self._name(start)} to" if start else "To"
            said.append(f"{way} {self._name(end)}: {period_ns:.3f} ns{self._cells(timing, end)}")
            lines = self._lines(start, end) if with_lines else ()
            said += (f"  {line.place}: {line.text}" for line in lines)
        return "\n".join(said) or "none"

    def places(self, timing: Timing, count: int) -> list[str]:
        paths = self._paths(timing)[:count]
        return [line.place for start, end, _ in paths for line in self._lines(start, end)]

    def _paths(self, timing: Timing) -> list[tuple[str, str, float]]:
        """The flow reports a few paths in full, which are often bits of one word."""
        word, by_end = self._slowness.word, dict[str, tuple[str, str, float]]()
        full = ((path.start, path.end, path.period_ns) for path in timing.paths)
        for start, end, period_ns in (*full, *(("", *end) for end in timing.ends_ns.items())):
            by_end.setdefault(self._name(word(end)), (word(start), word(end), period_ns))
        return sorted(by_end.values(), key=lambda path: -path[2])

    def _lines(self, start: str, end: str) -> list[SlowLine]:
        return slow_lines(self._slowness, self._source.lines, start, end)

    def _is_written(self, word: str) -> bool:
        flat = self._slowness.flat
        return word in flat.wires or word in flat.memories or self._slowness.is_register(word)

    def _name(self, word: str) -> str:
        return f"`{word}`" if self._is_written(word) else "a generated register"

    def _cells(self, timing: Timing, end: str) -> str:
        word = self._slowness.word
        if not (path := next((path for path in timing.paths if word(path.end) == end), None)):
            return ""
        busiest = max(path.steps, key=lambda step: step.fanout)
        name = word(busiest.name.lstrip("~"))
        who = f"`{name}`" if self._is_written(name) else "one of them"
        busy = f"; {who} drives {busiest.fanout} others" * (busiest.fanout > _BUSY_FANOUT)
        return f", through {len(path.steps) - 1} cells{busy}"


def excerpts(files: Mapping[str, str], places: Sequence[str]) -> Iterator[str]:
    """The module around each `file:line`, or a few lines of it, for as long as there is room."""
    lines = {name: lines_of(text) for name, text in files.items()}
    shown, room = defaultdict[str, set[int]](set), SHOWN_CHARS
    wanted = [(n, int(at)) for n, _, at in (p.rpartition(":") for p in places) if n in files]
    for whole_module in (False, True):
        for name, at in wanted:
            module = _module_around(files[name], at)
            near = range(max(module.start, at - _AROUND), min(module.stop, at + _AROUND + 1))
            new = set(module if whole_module else near) - shown[name]
            if (size := sum(len(lines[name][number - 1]) + 1 for number in new)) <= room:
                shown[name], room = shown[name] | new, room - size
    for name, numbers in shown.items():
        firsts = sorted(number for number in numbers if number - 1 not in numbers)
        lasts = sorted(number for number in numbers if number + 1 not in numbers)
        for first, last in zip(firsts, lasts, strict=True):
            text = "\n".join(lines[name][first - 1 : last])
            yield fenced(f"{name}, lines {first} to {last}", text)


def fenced(title: str, text: str) -> str:
    body = text.removesuffix("\n")
    return f"{title}:\n```verilog\n{body}\n```"


def _module_around(text: str, number: int) -> range:
    for found in _MODULE.finditer(masked(text)):
        if number in (span := range(line_at(text, found.start()), line_at(text, found.end()) + 1)):
            return span
    return range(1, len(lines_of(text)) + 1)
