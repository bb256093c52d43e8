"""Added latency breaks a handshake, so a design may allow it only if it says that it knows."""

import re

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.registers import RegisterGraph
from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.refusal import Refusal

_WORD = re.compile(r"[A-Z]+[bn]?(?![a-z])|[A-Z]?[a-z]+")
_BEFORE = "[aimnoprstw]|h|aw|ar|wr|rd|rx|tx|in|out|is|not|almost|prog|half|fifo|buf|bus|mem|data"
_HANDSHAKE_WORD = re.compile(
    r"(?:(?!already|steady|unsteady)\w*(?:ready|rdy|busy|gnt|waitreq(?:uest)?|backpressure)"
    rf"|(?!install)(?:{_BEFORE})?(?:full|stall(?:ed|s)?|grant(?:ed|s)?|wait)"
    r"|(?:[inow]|wr|rd|rx|tx|dt|int|irq|bus|mem)?ack(?:s|nowledge)?"
    r"|accept|retry|rty|cts|credits?"
    r")(?:[bnoq]|out)?"
)
_OTHER_SENSE = re.compile(r"\bfull (?:scale|adder|sum|product|precision|result|width|duplex)\b")


def check_handshake(design: Design, baseline: RegisterGraph) -> None:
    outputs = [port for port in baseline.ports if port.direction == "output"]
    if unknown := set(design.may_be_late) - {port.name for port in outputs}:
        raise Refusal("interface", f"`{min(unknown)}`, under may_be_late, is not an output.")
    if not design.max_latency:
        return
    late = [
        port.name
        for port in outputs
        if port.name not in design.may_be_late
        and (is_handshake_name(port.name) or _gates_inputs(baseline, port))
    ]
    if late:
        raise Refusal(
            "latency",
            f"Added latency would break the handshake on {', '.join(f'`{n}`' for n in late)}: "
            "whatever waits for such an output would act on a stale one, and lose or repeat data. "
            "Allow no latency. If these outputs may really be late, write "
            f"`may_be_late: [{', '.join([*design.may_be_late, *late])}]` in design.yaml, or give "
            f"init {' '.join(f'--may-be-late {name}' for name in late)}.",
        )


def is_handshake_name(name: str) -> bool:
    words = _OTHER_SENSE.sub("", " ".join(_WORD.findall(name)).lower())
    return any(map(_HANDSHAKE_WORD.fullmatch, words.split()))


def _gates_inputs(graph: RegisterGraph, port: Port) -> bool:
    """Whether the port answers control inputs within the cycle, and says if other inputs are taken.

    At one of its values, a register that otherwise reads those inputs holds.
    """
    if port.width > 1:
        return False
    output = graph.literals[port.bits[0]]
    inputs = {
        graph.literals[net]: other.width
        for other in graph.ports
        if other.direction == "input"
        for net in other.bits
        if graph.literals[net] != graph.reset
    }
    reads = set(graph.support(output))
    if {inputs[v] for v in reads & inputs.keys()} != {1} or not reads & graph.registers.keys():
        return False
    taken = inputs.keys() - reads
    return any(
        graph.substituted(register.data, {**graph.resets, output & ~1: value}) == variable
        for variable, register in graph.registers.items()
        if reads <= (support := set(graph.support(register.data))) and support & taken
        for value in (FALSE, TRUE)
    )
