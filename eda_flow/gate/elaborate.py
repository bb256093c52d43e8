"""Has Yosys read a screened source, and returns its interface and its gates."""

from __future__ import annotations

import json
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.frontend.preprocess import ESCAPED_NAME, STRING
from evoharness.eda_flow.gate.aig import Aig
from evoharness.eda_flow.gate.structure import (
    ONE,
    ZERO,
    Flop,
    Function,
    Logic,
    Port,
    Wiring,
    connect,
)
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.process import ToolError, ToolRun, scratch
from evoharness.eda_flow.tools.yosys import run_yosys

MAX_CELLS = 250_000
MAX_MEMORY_BITS = 8192
_MAX_VECTOR_BITS = 32_768
_MAX_FACTOR_BITS = 128
_CPU_LIMIT_S = 20
_TOO_LARGE = (
    f"The design is too large: the limits are {MAX_CELLS:,} gates, {_MAX_VECTOR_BITS:,} bits in a "
    f"vector, {_MAX_FACTOR_BITS} in a factor, and {_CPU_LIMIT_S} CPU-seconds to elaborate."
)

_GATES: dict[str, Function] = {
    "$_AND_": Aig.both,
    "$_OR_": Aig.either,
    "$_XOR_": Aig.differ,
    "$_XNOR_": lambda aig, a, b: aig.differ(a, b) ^ 1,
    "$_NOT_": lambda _, a: a ^ 1,
    "$_BUF_": connect,
    "$_MUX_": lambda aig, a, b, s: aig.choose(s, b, a),
}
# Names in Verilog-2005 that SystemVerilog took for keywords.
_LATER_KEYWORDS = (
    "assert|assume|before|bind|bins|bit|break|byte|checker|class|const|context|continue|cover"
    "|cross|dist|do|expect|export|final|global|import|inside|int|interface|let|local|logic|matches"
    "|new|null|package|packed|priority|program|property|rand|ref|return|sequence|soft|static|string"
    "|strong|struct|super|tagged|this|type|union|unique|until|var|virtual|void|weak|with|within"
)
# In BLIF an escaped name could pass for a bit of a vector, or be cut short.
_UNAMBIGUOUS = str.maketrans("[]<>=#", "{}()~%")


@dataclass(frozen=True)
class Elaborated:
    text: str
    """The source in the form that Yosys could read as SystemVerilog."""
    parameters: dict[str, str]
    logic: Logic
    initialised: frozenset[str]
    """The names of the registers that have an initial value."""


def elaborate(screened: str, top: str, parameters: Mapping[str, int]) -> Elaborated:
    try:
        return _elaborate(screened, top, parameters)
    except _SyntaxRefusal as refusal:
        escaped = escape_later_keywords(screened)
        if escaped == screened:
            raise
        try:
            return _elaborate(escaped, top, parameters)
        except _SyntaxRefusal:
            raise refusal from None


def escape_later_keywords(text: str) -> str:
    pattern = rf"{STRING}|{ESCAPED_NAME}|(?<![\w$'])({_LATER_KEYWORDS})(?![\w$])"
    return re.sub(pattern, lambda found: f"\\{found[1]} " if found[1] else found[0], text)


def instance_of(top: str, parameters: Mapping[str, int]) -> str:
    """Verilog that needs only the instance's name and connections to follow."""
    settings = [
        f".{name}({'-' * (value < 0)}{max(32, value.bit_length() + 1)}'sd{abs(value)})"
        for name, value in parameters.items()
    ]
    return f"{top} #({', '.join(settings)})" if settings else top


def quote_line(text: str, number: int) -> str:
    line = "".join(text.split("\n")[number - 1 : number])
    return f"Line {number} ({' '.join(line.split())[:100]})"


class _SyntaxRefusal(Refusal):
    pass


def _elaborate(text: str, top: str, parameters: Mapping[str, int]) -> Elaborated:
    here = Path(__file__).parent
    guards = "\n".join(_size_guards())
    script = (here / "elaborate.ys").read_text()
    script = script.format(top=top, size_guards=guards)
    wrapper = f"module \\gate.wrapper ; {instance_of(top, parameters)} top (); endmodule"
    with scratch() as folder:
        renamed = re.sub(ESCAPED_NAME, lambda name: name[0].translate(_UNAMBIGUOUS), text)
        (folder / "design.v").write_text(renamed + "\n")
        (folder / "wrapper.v").write_text(wrapper)
        shutil.copy(here / "out_of_range.v", folder)
        run = run_yosys(script, folder, cpu_limit_s=_CPU_LIMIT_S)
        if (folder / "memories.txt").exists():
            _check_memories((folder / "memories.txt").read_text())
        if run.returncode != 0:
            raise _failure(run, text, top)
        words, gates = (folder / "words.blif").read_text(), (folder / "gates.blif").read_text()
        initial = (folder / "initial.txt").read_text().split()
        if gates.count(".subckt") > MAX_CELLS:
            raise Refusal("limits", _TOO_LARGE)
        interface = json.loads((folder / "interface.json").read_text())["modules"][top]

    def describe(net: str) -> str:
        return _describe(text, net)

    ports = _ports(interface["ports"], gates)
    if fault := _driver_fault(words, ports, run.output):
        raise Refusal("structure", f"{describe(fault[0])} {fault[1]}.")
    values = interface.get("parameter_default_values", {})
    return Elaborated(
        text,
        values,
        Logic(_wiring(gates, ports), describe),
        frozenset(name.partition("/")[2] for name in initial),
    )


def _size_guards() -> Iterator[str]:
    """These stop Yosys before it expands one huge cell."""
    for shift in range(0, MAX_MEMORY_BITS.bit_length(), 4):
        words, width = MAX_MEMORY_BITS >> shift, 1 << shift
        yield f"select -assert-none t:$mem_v2 r:SIZE>{words} %i r:WIDTH>={width} %i"
    costly = "t:$mul t:$div t:$mod t:$pow %u %u %u"
    yield f"select -assert-none {costly} r:A_WIDTH>{_MAX_FACTOR_BITS} %i"
    yield f"select -assert-none s:{_MAX_VECTOR_BITS + 1}:{2**31 - 1}"


def _check_memories(dump: str) -> None:
    pattern = r'(?s)\\MEMID "\\*(.*?)".*?\\WIDTH (\d+).*?\\SIZE (\d+)'
    for name, width, words in re.findall(pattern, dump):
        if int(words) * int(width) > MAX_MEMORY_BITS:
            raise Refusal(
                "limits",
                f"The memory `{name}` has {words} words of {width} bits. Large memories are not "
                f"supported: the limit is {MAX_MEMORY_BITS:,} bits.",
            )


def _failure(run: ToolRun, text: str, top: str) -> Exception:
    if run.timed_out or re.search("bad_alloc|MemoryError|Assertion failed: selection", run.output):
        return Refusal("limits", _TOO_LARGE)
    error = re.search(r"(?m)^(?:design\.v:(\d+)\S* |\S+ )?ERROR: ?(.*)", run.output)
    if error is None:
        if run.returncode in (-6, -11) and "design.v" in run.output:
            return Refusal("source", "Yosys crashed on this source; is it nested without end?")
        return ToolError(f"Yosys failed: {run.output[-500:]}")
    if missing := re.match(r"Module `\\?(\S+)' referenced", error[2]):
        if missing[1] == top:
            return Refusal("interface", f"There is no module named {top}.")
        return Refusal(
            "structure",
            f"The module {_describe(text, missing[1])} is not defined in the source. "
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


def _describe(text: str, net: str) -> str:
    """A net's name with the line that first mentions it, or the line that made an unnamed one."""
    if net.startswith("$"):
        made = re.search(r"design\.v:(\d+)", net)
        return f"Logic on line {made[1]}" if made else "Some logic"
    name = re.sub(r"\[\d+\]$", "", net)
    leaf = re.sub(r"\[\d+\]", "", name.rpartition(".")[2])
    found = re.search(rf"(?<![\w$]){re.escape(leaf)}(?![\w$])", text)
    line = text.count("\n", 0, found.start()) + 1 if found else None
    return f"`{name}`" + (f" (line {line})" if line else "")


def _ports(declared: Mapping[str, Mapping[str, str]], blif: str) -> list[Port]:
    nets = {
        direction: iter("".join(re.findall(rf"(?m)^\.{direction}s(.*)", blif)).split())
        for direction in ("input", "output")
    }
    ports = []
    for name, port in declared.items():
        if port["direction"] not in nets:
            raise Refusal("interface", f"`{name}` is an inout port; those are not supported.")
        bits = tuple(next(nets[port["direction"]]) for _ in port["bits"])
        ports.append(Port(name, port["direction"], bits))
    return ports


def _driver_fault(blif: str, ports: list[Port], log: str) -> tuple[str, str] | None:
    """A net with two drivers that an output depends on, or an undeclared one with none."""
    driven = re.findall(r" [YQ](?:\[\d+\])?=(\S+)", blif) + re.findall(r"\n\.conn \S+ (\S+)", blif)
    drivers = Counter(driven + [net for p in ports if p.direction == "input" for net in p.nets])
    for name in re.findall(r"Identifier `\\(\S+\.\S+)' is implicitly declared", log):
        if not any(net.endswith(name) for net in drivers):
            return name, "refers to something outside the design"
    if max(drivers.values(), default=0) < 2:
        return None
    # Blocks often share a loop variable, which is harmless since nothing reads it.
    reads = defaultdict[str, list[str]](list)
    for number, (kind, *words) in enumerate(filter(None, map(str.split, blif.splitlines()))):
        if kind == ".conn":
            reads[words[1]].append(words[0])
        elif kind == ".subckt":
            for pin, _, net in (word.partition("=") for word in words[1:]):
                if pin.partition("[")[0] in ("Y", "Q"):
                    reads[net].append(f"cell {number}")
                else:
                    reads[f"cell {number}"].append(net)
    stack = [net for port in ports if port.direction == "output" for net in port.nets]
    while stack:
        net = stack.pop()
        if drivers[net] > 1:
            return net, "has a second driver"
        stack += reads.pop(net, ())
    return None


def _wiring(blif: str, ports: list[Port]) -> Wiring:
    wiring = Wiring(ports)
    for source, net in re.findall(r"\n\.conn (\S+) (\S+)", blif):
        wiring.gates[net] = (connect, (source,))
    for kind, connections in re.findall(r"\n\.subckt (\S+)(.*)", blif):
        words = connections.replace("=", " ").split()
        pins = dict(zip(words[::2], words[1::2], strict=True))
        if kind in _GATES:
            wiring.gates[pins["Y"]] = (_GATES[kind], [pins[pin] for pin in "ABS" if pin in pins])
        elif flop := re.fullmatch(r"\$_(DFF|ALDFF|DFFSR)_([PN])(\w*)_", kind):
            overrides = _overrides(flop[1], flop[3], pins)
            wiring.flops[pins["Q"]] = Flop(pins["C"], flop[2] == "P", pins["D"], overrides)
        elif "LATCH" in kind:
            wiring.forbidden[pins["Q"]] = "a latch; assign it on every path through its block"
        elif kind.startswith("$"):
            wiring.forbidden[pins.get("Y") or pins.get("Q", "")] = f"a {kind}, which is not logic"
        else:
            raise Refusal("structure", f"The module `{kind}` is empty, so it is a black box.")
    # Drivers that no output depends on may share a net.
    for net in [ZERO, ONE, *wiring.flops, *wiring.forbidden]:
        wiring.gates.pop(net, None)
    for net in (ZERO, ONE):
        wiring.flops.pop(net, None)
        wiring.forbidden.pop(net, None)
    return wiring


def _overrides(kind: str, levels: str, pins: dict[str, str]) -> tuple[tuple[str, bool, str], ...]:
    if kind == "ALDFF":
        return ((pins["L"], levels == "P", pins["AD"]),)
    if kind == "DFFSR":
        return (pins["S"], levels[0] == "P", ONE), (pins["R"], levels[1] == "P", ZERO)
    return ((pins["R"], levels[0] == "P", ONE if levels[1] == "1" else ZERO),) if levels else ()
