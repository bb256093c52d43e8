"""Says why Yosys could not read or lower a source, in the source's own terms."""

import re

from evoharness.eda_flow.frontend.verilog import describe_name, line_at, quote_line
from evoharness.eda_flow.refusal import Refusal, listed
from evoharness.eda_flow.tools.process import ToolError, ToolRun

_ASSERTED_LIMITS = {
    "s:32769": "A vector has over 32,768 bits, which is the limit.",
    "A_WIDTH>128": "An operand of *, /, % or ** has over 128 bits, which is the limit.",
}
"""The scripts assert these, since Yosys would take minutes to expand such a cell."""
_EDGES_WITH_NO_IF = re.compile(
    r"@\s*\([^()]*edge\b[^()]*edge\b[^()]*\)(?!\s*(?:begin\b\s*(?::\s*\w+\s*)?)*if\b)"
)


class SyntaxRefusal(Refusal):
    """Another reader, or another version of the language, might take the source."""


class MissingModule(Refusal):
    pass


class OutOfTime(Refusal):
    pass


class TooManyGates(Refusal):
    pass


def check_run(run: ToolRun, text: str, top: str) -> ToolRun:
    """Raises `Refusal` or `ToolError` unless the run succeeded."""
    if run.returncode == 0:
        return run
    if run.timed_out:
        raise OutOfTime("limits", "The design is too large: Yosys runs out of time on it.")
    if re.search("bad_alloc|MemoryError", run.output):
        raise Refusal("limits", "The design is too large: Yosys runs out of memory on it.")
    if most := re.search(
        r"contains (\d+) elements, more than the maximum number (\d+)", run.output
    ):
        counts = f"it has {int(most[1]):,} gates, and the limit is {int(most[2]):,}"
        raise TooManyGates("limits", f"The design is too large: {counts}.")
    for selection, limit in _ASSERTED_LIMITS.items():
        if re.search(f"Assertion failed: selection.*{selection}", run.output):
            raise Refusal("limits", f"The design is too large. {limit}")
    if missing := re.search(r"Module `\\?(\S+)' referenced|unknown module '(.+)'", run.output):
        if (name := missing[1] or missing[2]) == top:
            raise Refusal("interface", f"There is no module named {top}.")
        raise MissingModule(
            "structure",
            f"The module {describe_name(text, name)} is not defined in the source. A macro or a "
            "library cell may stand only where the baseline has it.",
        )
    if re.search("Multiple edge sensitive|multiple asynchronous|if-else pattern", run.output):
        blocks = (line_at(text, block.start()) for block in _EDGES_WITH_NO_IF.finditer(text))
        place = "".join(f"{quote_line(text, line)}: " for line in list(blocks)[:1])
        raise Refusal(
            "structure",
            f"{place}A block waits on several edges, so it must test the reset first: "
            "`if (reset) ... else ...`.",
        )
    if "Assert `" in run.output and (
        net := re.search(r"\b(tri[01]|w(and|or)|tri(and|or|reg))\b", text)
    ):
        place = quote_line(text, line_at(text, net.start()))
        raise Refusal("source", f"{place}: synthesis has no gate for a {net[0]} net. Use a wire.")
    if len(errors := re.findall(r"(?m)^design\.v:([1-9]\d*)\S* ERROR: (.*)", run.output)) > 1:
        faults = (f"{quote_line(text, int(line))}: {error}" for line, error in errors)
        raise SyntaxRefusal("source", listed(faults))
    error = re.search(r"(?m)^(?:design\.v:(\d+)\S* |\S+ )?ERROR: ?(.*)", run.output)
    if error is None:
        if run.returncode in (-6, -11) and re.search(r"design\.|SLANG", run.output):
            raise Refusal("source", "Yosys crashed on this source; is it nested without end?")
        raise ToolError(f"Yosys failed with status {run.returncode}: {run.output[-500:]}")
    place = f"{quote_line(text, int(error[1]))}: " if error[1] and int(error[1]) else ""
    kind = SyntaxRefusal if "frontend: wrapper.v" not in run.output else Refusal
    raise kind("source", place + error[2].replace("`\\", "`"))
