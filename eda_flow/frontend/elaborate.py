"""Has Yosys elaborate a screened source, once. The gate, the flow and the rewriter then lower it.

Each of them needs other cells, and so has a Yosys script of its own: the gate every gate as it is
written, the flow what synthesis leaves, and the rewriter whole sums and multiplexers.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.module import Module, read_module
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.verilog import (
    describe_name,
    escape_later_keywords,
    instance_of,
    quote_line,
    same_value,
)
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.process import ToolError, ToolRun
from evoharness.eda_flow.tools.yosys import run_yosys

_MAX_RTLIL_BYTES = 100_000_000
_CPU_LIMIT_S = 20
_TOO_WIDE = "The design is too large: the limits are 32,768 bits in a vector and 128 in a factor."
"""The scripts assert these, since Yosys would take minutes to expand such a cell."""


@dataclass(frozen=True)
class Elaborated:
    text: str
    """The source in the form that Yosys could read as SystemVerilog."""
    top: str
    ports: list[Port]
    parameters: dict[str, str]
    """Those that an instance may set, in their order, each with its value as Yosys writes it."""
    warnings: list[str]
    rtlil: str
    """The design in Yosys's own format."""


class _SyntaxRefusal(Refusal):
    pass


def elaborate(design: Design, screened: str, cache: Cache) -> Elaborated:
    """At the design's parameter values. Raises `Refusal` for a source that Yosys cannot read."""

    def overrides() -> dict[str, int]:
        # Setting a parameter would hide a change to its default, so none is set unless one must be.
        defaults = default_parameters(design, design.baseline, cache)
        same = all(same_value(defaults.get(n, "?"), f"{v:b}") for n, v in wanted.items())
        return {} if same else wanted

    if wanted := design.parameters:
        key = [design.baseline, design.top, wanted]
        wanted = cache.get("overrides", key, dict[str, int], overrides)
    return _in_either_language(screened, design.top, wanted, cache)


def default_parameters(design: Design, source: str, cache: Cache) -> dict[str, str]:
    """Those of an instance that sets none; empty if such an instance fails to elaborate."""
    try:
        return _in_either_language(screen(source, synthesis=True), design.top, {}, cache).parameters
    except Refusal:
        return {}


def lower(source: Elaborated, script: Path, cpu_limit_s: int) -> Module:
    """The top module after a Yosys script, which may read the files beside it. Raises `Refusal`."""
    files = {p.name: p.read_text() for p in script.parent.iterdir() if p.suffix in (".ys", ".v")}
    steps = f"read_rtlil design.il; script {script.name}; setattr -unset src; write_json out.json"
    run = run_yosys(steps, {**files, "design.il": source.rtlil}, cpu_limit_s)
    return _module(run, source.text, source.top)


def _in_either_language(
    text: str, top: str, overrides: Mapping[str, int], cache: Cache
) -> Elaborated:
    """Verilog-2005 may use SystemVerilog's keywords as names."""
    try:
        return _elaborate(text, top, overrides, cache)
    except _SyntaxRefusal:
        if (escaped := escape_later_keywords(text)) != text:
            with suppress(_SyntaxRefusal):
                return _elaborate(escaped, top, overrides, cache)
        raise


def _elaborate(text: str, top: str, overrides: Mapping[str, int], cache: Cache) -> Elaborated:
    wrapper = f"module \\evoharness.wrapper ; {instance_of(top, overrides)} top (); endmodule\n"

    def compute() -> Elaborated:
        script = Path(__file__).with_suffix(".ys").read_text().format(top=top)
        run = run_yosys(script, {"design.v": text + "\n", "wrapper.v": wrapper}, _CPU_LIMIT_S)
        module = _module(run, text, top)
        if len(rtlil := run.written["design.il"].decode(errors="replace")) > _MAX_RTLIL_BYTES:
            raise Refusal("limits", f"The design is too large: over {_MAX_RTLIL_BYTES:,} bytes.")
        parameters = _public(text, top, module.parameters)
        return Elaborated(text, top, module.ports, parameters, module.warnings, rtlil)

    return cache.get("elaborate", [text, wrapper], Elaborated, compute)


def _public(text: str, top: str, parameters: Mapping[str, str]) -> dict[str, str]:
    """In a module whose header lists parameters, those of its body are local."""
    module = re.split(rf"\bmodule\s+\\?{re.escape(top)}(?![\w$])\s*", text)[-1]
    declaring = module.partition(";")[0] if module.startswith("#") else module
    words = (escaped or plain for escaped, plain in re.findall(r"\\(\S+)|([\w$]+)", declaring))
    return {word: parameters[word] for word in words if word in parameters}


def _module(run: ToolRun, text: str, top: str) -> Module:
    if run.returncode != 0:
        raise _failure(run, text, top)
    return read_module(run.written["out.json"], top, re.findall("Warning: (.*)", run.output))


def _failure(run: ToolRun, text: str, top: str) -> Exception:
    if run.timed_out or re.search("bad_alloc|MemoryError", run.output):
        return Refusal("limits", "The design is too large: Yosys runs out of time or memory on it.")
    if "Assertion failed: selection" in run.output:
        return Refusal("limits", _TOO_WIDE)
    error = re.search(r"(?m)^(?:design\.v:(\d+)\S* |\S+ )?ERROR: ?(.*)", run.output)
    if error is None:
        if run.returncode in (-6, -11) and "design." in run.output:
            return Refusal("source", "Yosys crashed on this source; is it nested without end?")
        return ToolError(f"Yosys failed with status {run.returncode}: {run.output[-500:]}")
    if missing := re.match(r"Module `\\?(\S+)' referenced", error[2]):
        if missing[1] == top:
            return Refusal("interface", f"There is no module named {top}.")
        return Refusal(
            "structure",
            f"The module {describe_name(text, missing[1])} is not defined in the source. "
            "Black boxes, macros and library cells are not supported.",
        )
    if error[2].startswith("Multiple edge sensitive"):
        return Refusal(
            "structure",
            "A block waits on several edges, and its first `if` does not make one of them a reset. "
            "Several clocks are not supported.",
        )
    place = f"{quote_line(text, int(error[1]))}: " if error[1] and int(error[1]) else ""
    kind = _SyntaxRefusal if "frontend: wrapper.v" not in run.output else Refusal
    return kind("source", place + error[2].replace("`\\", "`"))
