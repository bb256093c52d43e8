"""Writes out what `$readmemh` and `$readmemb` would load, so that a source needs no other file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pyslang import ast

from evoharness.eda_flow.design import Parameters
from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.slang import Compiled, Node, find
from evoharness.eda_flow.frontend.sources.files import ReadBytes, Source, find_file, read_text
from evoharness.eda_flow.frontend.verilog import COMMENT, line_at, masked
from evoharness.errors import UsageError

_CALL = re.compile(r"\$readmem([hb])\s*\(([^;]*)\)\s*;")
_DIGITS = {"h": (4, "[0-9a-fxz]+"), "b": (1, "[01xz]+")}


def with_memory_contents(
    source: Source, top: str, parameters: Parameters, folders: Sequence[Path], read: ReadBytes
) -> Source:
    """Every line stays where it was. With a file that was not read here, a simulation ends."""
    if "$readmem" not in source.text or "$readmem" not in (
        plain := preprocess(source.text, synthesis=True)
    ):
        return source
    compiled, text = Compiled(plain, top, parameters), source.text
    calls = defaultdict[int, list[Node]](list)
    for call in find(compiled.top, ast.ExpressionKind.Call):
        if call.subroutineName.startswith("$readmem"):
            calls[compiled.sources.getLineNumber(call.sourceRange.start)].append(call)
    synthesised = {line_at(plain, found.start()) for found in _CALL.finditer(plain)}
    for found in reversed(list(_CALL.finditer(masked(text)))):
        if (number := line_at(text, found.start())) not in synthesised:
            continue
        line, branches = source.lines[number - 1], {}
        for call in calls[number]:
            name, addresses = _arguments(call, compiled, line.place)
            file = name and find_file(name, [Path(), Path(line.file).parent, *folders], read)
            if name and not file:
                raise UsageError(f"{line.place}: {name} was not found; name its folder with -I.")
            if file:
                named, memory = (" ".join(str(a).split()) for a in _written(call)[:2])
                words = _words(read_text(file, read), file, found[1], addresses)
                loads = " ".join(f"{memory}[{address}] = {word};" for address, word in words)
                branches[f'({named}) == "{name}"'] = f"begin {loads} end"
        loading = "".join(f"if ({test}) {block} else " for test, block in branches.items())
        breaks = "\n" * text.count("\n", *found.span())
        text = f"{text[: found.start()]}begin {loading}$finish; end{breaks}{text[found.end() :]}"
    lines = zip(source.lines, text.split("\n"), strict=False)
    return Source([line._replace(text=new) for line, new in lines])


def _written(call: Node) -> list[Node]:
    """The arguments' syntax, without the commas."""
    return list(call.syntax.arguments.parameters)[::2]


def _arguments(call: Node, compiled: Compiled, place: str) -> tuple[str, range]:
    """The file's name, and the addresses in the order in which it fills them."""
    file, memory, *bounds = call.arguments
    context = ast.EvalContext(compiled.top)
    name, *given = (argument.eval(context) for argument in (file, *bounds))
    if not all([name, *given]):
        raise UsageError(f"{place}: the file and the addresses of a $readmem must be constants.")
    span = memory.type.fixedRange
    ends = [int(bound.value) for bound in given] + [span.lower, span.upper][len(given) :]
    first, last = ends
    step = 1 if first <= last else -1
    return str(name.convertToStr().value), range(first, last + step, step)


def _words(text: str, file: Path, base: str, addresses: range) -> Iterator[tuple[int, str]]:
    bits, digits = _DIGITS[base]
    address = addresses.start
    for word in re.sub(COMMENT, " ", text).lower().replace("_", "").split():
        if re.fullmatch("@[0-9a-f]+", word):
            address = int(word[1:], 16)
        elif re.fullmatch(digits, word):
            if address in addresses:
                yield address, f"{bits * len(word)}'{base}{word}"
            address += addresses.step
        else:
            raise UsageError(f"{file} has {word[:40]!r}, which $readmem{base} cannot read.")
