"""Reads a screened source into Yosys's own format, at given parameter values."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Parameters
from evoharness.eda_flow.frontend.kept_gates import take_kept_gates
from evoharness.eda_flow.frontend.module import read_module
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.reading.failures import SyntaxRefusal, check_run
from evoharness.eda_flow.frontend.slang import Compiled, wrapper_of
from evoharness.eda_flow.frontend.verilog import escape_later_keywords
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.yosys import run_yosys, scripts_beside

CPU_LIMIT_S = 20
_MAX_RTLIL_BYTES = 100_000_000


@dataclass(frozen=True)
class Reader:
    """How to read a design. Its baseline decides that for every candidate."""

    top: str
    overrides: Parameters
    slang: bool = False
    stubs: str = ""
    """Black boxes for the macros that have no source."""


@dataclass(frozen=True)
class Read:
    """A whole design, with its hierarchy."""

    text: str
    """The source in the form that Yosys could read as SystemVerilog."""
    top: str
    ports: list[Port]
    port_types: dict[str, str]
    """The top's ports as it declares them, in their order."""
    parameters: dict[str, str]
    """Those that an instance may set, in their order, each with its value."""
    warnings: list[str]
    rtlil: str
    """The design in Yosys's own format."""


def read(reader: Reader, text: str, cache: Cache) -> Read:
    """Raises `Refusal`. Verilog-2005 may use SystemVerilog's keywords as names."""

    def compute() -> Read:
        try:
            return _read(reader, text)
        except SyntaxRefusal:
            if (plain := escape_later_keywords(text)) != text:
                with suppress(Refusal):
                    return _read(reader, plain)
            raise

    return cache.get("elaborate", [reader, text], Read, compute)


def _read(reader: Reader, text: str) -> Read:
    top, files = reader.top, scripts_beside(Path(__file__))
    wrapper = wrapper_of(top, reader.overrides, {})
    if reader.slang:
        with suppress(Refusal):
            wrapper = Compiled(text, top, reader.overrides).wrapper
    kept = take_kept_gates(text)
    files |= {"design.v": kept.text + "\n", "wrapper.v": kept.boxes + reader.stubs + wrapper}
    script = files["slang.ys" if reader.slang else "verilog.ys"]
    if kept.cell_map:
        files["gates.v"], script = kept.cell_map, f"{script}techmap -map gates.v\n"
    script += files["finish.ys"].format(top=top)
    run = check_run(run_yosys(script, files, CPU_LIMIT_S), text, top)
    if len(rtlil := run.written["design.il"].decode(errors="replace")) > _MAX_RTLIL_BYTES:
        raise Refusal("limits", f"The design is too large: over {_MAX_RTLIL_BYTES:,} bytes.")
    module = read_module(run.written["out.json"], top, re.findall("Warning: (.*)", run.output))
    compiled = Compiled(text, top, reader.overrides)
    ports, types = module.ports, {p.name: _declared(p) for p in module.ports}
    if reader.slang:
        types = compiled.ports()
        ports = _as_declared(ports, types)
    return Read(text, top, ports, types, compiled.parameters(), module.warnings, rtlil)


def _declared(port: Port) -> str:
    return f"{port.direction} {'signed ' * port.signed}{port.declared_range}"


def _as_declared(ports: list[Port], types: dict[str, str]) -> list[Port]:
    """slang loses their order and signs. An interface `bus` gives ports such as `bus.data`."""
    order = list(types)

    def place(port: Port) -> tuple[int, str]:
        name = port.name if port.name in types else re.split(r"[.\[]", port.name)[0]
        return order.index(name), port.name

    return [
        replace(port, signed=types.get(port.name, "").split()[1:2] == ["signed"])
        for port in sorted(ports, key=place)
    ]
