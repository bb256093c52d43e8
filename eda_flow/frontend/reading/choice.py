"""Chooses the reader for a design, by trying them on its baseline."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Parameters
from evoharness.eda_flow.frontend.reading.failures import MissingModule, OutOfTime
from evoharness.eda_flow.frontend.reading.readers import Read, Reader, read
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.slang import WRAPPER, Compiled, wrapper_of
from evoharness.eda_flow.frontend.verilog import quote_line
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools import icarus


@dataclass(frozen=True)
class Choice:
    reader: Reader
    icarus_reads: bool
    """Whether Icarus can run the text that synthesis reads."""
    has_simulator_view: bool
    """Whether it can also run what an `ifdef or a translate_off hides from synthesis."""


def choose_reader(design: Design, cache: Cache) -> Choice:
    """Yosys's own reader misreads some SystemVerilog, so it gets only what Icarus can check.

    It can also take minutes over a constant function, for which slang needs a moment.
    """

    def choose() -> Choice:
        text = screen(design.baseline, synthesis=True)
        reader = _first_that_reads(Reader(design.top, _overrides(design, text)), text, cache)
        runs = not reader.stubs and _compiles(reader, read(reader, text, cache).text)
        with suppress(Refusal):
            return Choice(reader, runs, runs and _compiles(reader, screen(design.baseline)))
        return Choice(reader, runs, False)

    return cache.get("reader", [design.baseline, design.top, design.parameters], Choice, choose)


def sleeping_blocks(design: Design, cache: Cache) -> list[str]:
    """A warning for each `always @*` of the baseline that reads nothing."""
    reader, text = choose_reader(design, cache).reader, screen(design.baseline, synthesis=True)
    said = _icarus_warnings(reader, text) or ""
    return [
        f"{quote_line(text, int(line))}: this block reads nothing, so a simulator never runs it "
        "and shows X. Designs are compared by what synthesis makes of it. Write it with `assign`."
        for line in dict.fromkeys(re.findall(r"design\.v:(\d+): .*found no sensitivities", said))
    ]


def _overrides(design: Design, text: str) -> Parameters:
    """Setting a parameter would hide a change to its default, so none is set unless one must be."""
    if not design.parameters:
        return {}
    wanted = Compiled(text, design.top, design.parameters).parameters()
    if unknown := {name for name in design.parameters if "." not in name} - wanted.keys():
        has = f"It has: {', '.join(wanted)}." if wanted else "It has none."
        raise Refusal("interface", f"{design.top} has no parameter {min(unknown)}. {has}")
    with suppress(Refusal):
        defaults = Compiled(text, design.top, {}).parameters()
        if defaults == wanted and wanted.keys() >= design.parameters.keys():
            return {}
    return design.parameters


def _first_that_reads(reader: Reader, text: str, cache: Cache) -> Reader:
    try:
        plain, whole = _with_stubs(reader, text, cache)
    except Refusal as refusal:
        if refusal.stage != "source" and not isinstance(refusal, OutOfTime):
            raise
        return _with_stubs(replace(reader, slang=True), text, cache)[0]
    misread = re.search(r"\.\S+' is implicitly declared", "\n".join(whole.warnings))
    if misread or not _compiles(plain, whole.text):
        with suppress(Refusal):
            return _with_stubs(replace(reader, slang=True), text, cache)[0]
    return plain


def _with_stubs(reader: Reader, text: str, cache: Cache) -> tuple[Reader, Read]:
    try:
        return reader, read(reader, text, cache)
    except MissingModule:
        stubs = Compiled(text, reader.top, reader.overrides).stubs(exact=reader.slang)
    reader = replace(reader, stubs=stubs)
    return reader, read(reader, text, cache)


def _compiles(reader: Reader, text: str) -> bool:
    return _icarus_warnings(reader, text) is not None


def _icarus_warnings(reader: Reader, text: str) -> str | None:
    wrapper = reader.stubs + wrapper_of(reader.top, reader.overrides, {})
    return icarus.warnings_of({"design.v": text, "wrapper.v": wrapper}, WRAPPER)
