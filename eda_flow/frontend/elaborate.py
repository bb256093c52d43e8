"""Elaborates a screened source, once. The gate, the flow and the rewriter then lower it.

Each of them needs other cells, and so has a Yosys script of its own: the gate every gate as it is
written, the flow what synthesis leaves, and the rewriter whole sums and multiplexers.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.cuts.cut import Cut
from evoharness.eda_flow.frontend.cuts.cutter import cut_out
from evoharness.eda_flow.frontend.cuts.flat import flatten
from evoharness.eda_flow.frontend.kept_gates import as_expressions, table_of_cell
from evoharness.eda_flow.frontend.module import Module, read_module
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.reading.choice import choose_reader
from evoharness.eda_flow.frontend.reading.failures import check_run
from evoharness.eda_flow.frontend.reading.readers import CPU_LIMIT_S, Read, read
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.slang import Compiled
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.yosys import run_yosys, scripts_beside


@dataclass(frozen=True)
class Elaborated(Read):
    """Its `ports` and its `rtlil` are those of what remains when the `cuts` are taken out."""

    cuts: list[Cut] = field(default_factory=list)
    own_ports: list[Port] = field(default_factory=list)
    """Those of the whole design."""
    flat_verilog: str = ""
    """The remainder as Yosys writes it, if the text is not the remainder in plain Verilog."""


def read_whole(design: Design, screened: str, cache: Cache) -> Read:
    """At the design's parameter values. Raises `Refusal` for a source that Yosys cannot read."""
    return read(choose_reader(design, cache).reader, screened, cache)


def elaborate(design: Design, screened: str, cache: Cache) -> Elaborated:
    """If the baseline has no cuts, nothing is cut out of a candidate, and a latch is its fault."""
    waits = bool(design.max_latency or design.settle_cycles)
    key = [design.top, design.parameters, design.clock, design.reset, waits, design.baseline]

    def is_plain() -> bool:
        baseline = read_whole(design, screen(design.baseline, synthesis=True), cache)
        choice = choose_reader(design, cache)
        return choice.icarus_reads and not (
            choice.reader.slang or cut_out(flatten(baseline, cache), design)
        )

    if cache.get("plain", key, bool, is_plain):
        whole = read_whole(design, screened, cache)
        return Elaborated(**vars(whole), own_ports=whole.ports)
    return cache.get(
        "remainder",
        [key, screened],
        Elaborated,
        lambda: remainder_of(design, screened, cache),
    )


def elaborate_baseline(design: Design, cache: Cache) -> Elaborated:
    return elaborate(design, screen(design.baseline, synthesis=True), cache)


def default_parameters(design: Design, screened: str) -> dict[str, str]:
    """Those of an instance that sets none; empty if there can be no such instance."""
    try:
        return Compiled(screened, design.top, {}).parameters()
    except Refusal:
        return {}


def lower(source: Read, script: Path, cpu_limit_s: int) -> Module:
    """The top module after a Yosys script, which may read the files beside it. Raises `Refusal`."""
    steps = f"read_rtlil design.il; script {script.name}; setattr -unset src; write_json out.json"
    files = {**scripts_beside(script), "design.il": source.rtlil}
    run = check_run(run_yosys(steps, files, cpu_limit_s), source.text, source.top)
    return read_module(run.written["out.json"], source.top, re.findall("Warning: (.*)", run.output))


def remainder_of(design: Design, screened: str, cache: Cache) -> Elaborated:
    whole = read_whole(design, screened, cache)
    cuts = cut_out(flat := flatten(whole, cache), design)
    if any(cut.kind == "macro" for cut in cuts):
        # Yosys rounds a macro's real parameters, and passes over a defparam of one that is set.
        reader = choose_reader(design, cache).reader
        settings = Compiled(f"{whole.text}\n{reader.stubs}", whole.top, reader.overrides).settings()
        cuts = [replace(cut, form=cut.form + settings.get(cut.name, "")) for cut in cuts]
    script = Path(__file__).with_name("remainder.ys").read_text()
    tables = {table_of_cell(part.parameters) for part in flat.parts if part.kind == "$lut"}
    files = {"in.json": flat.as_json(), "gates.v": as_expressions(tables)}
    run = check_run(run_yosys(script, files, CPU_LIMIT_S), whole.text, whole.top)
    ports = read_module(run.written["out.json"], whole.top, []).ports
    remainder = replace(whole, ports=ports, rtlil=run.written["design.il"].decode(errors="replace"))
    verilog = run.written["flat.v"].decode(errors="replace")
    return Elaborated(**vars(remainder), cuts=cuts, own_ports=whole.ports, flat_verilog=verilog)
