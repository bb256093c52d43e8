"""Lowers an elaborated source to the gates that it describes, with none optimised away."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.cuts.cutter import MAX_MEMORY_BITS
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate, lower
from evoharness.eda_flow.frontend.module import Module
from evoharness.eda_flow.frontend.ports import Bit, bits_of
from evoharness.eda_flow.frontend.preprocess import simulator_lines
from evoharness.eda_flow.frontend.reading.choice import choose_reader
from evoharness.eda_flow.frontend.reading.failures import OutOfTime, TooManyGates
from evoharness.eda_flow.frontend.registers import RegisterGraph
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.verilog import describe_name, escape_later_keywords
from evoharness.eda_flow.frontend.wiring import wiring_of
from evoharness.eda_flow.gate.asynchronous import driven_controls
from evoharness.eda_flow.gate.registered_ports import bits_with_logic
from evoharness.eda_flow.gate.structure import (
    Logic,
    Machine,
    build_machine,
)
from evoharness.eda_flow.logic.walks import cone
from evoharness.eda_flow.refusal import Refusal

_CPU_LIMIT_S = 30
_MEMORY = re.compile(r"(?m)^ *memory (?:width (\d+) )?(?:size (\d+) )?.*?\\(\S+)$")


def read_for_both(design: Design, source: str, cache: Cache) -> tuple[Elaborated, str]:
    """The source as synthesis reads it, and the text that a simulator reads."""
    screened = screen(source, synthesis=True)
    read = elaborate(design, screened, cache)
    if not choose_reader(design, cache).has_simulator_view:
        for lines in Counter(simulator_lines(source)) - Counter(simulator_lines(design.baseline)):
            raise Refusal(
                "source",
                "Icarus Verilog cannot run this design as a simulator reads it, so that may differ "
                f"from what synthesis reads only as in the baseline, and not in: {max(lines)[:99]}",
            )
        return read, read.text
    text = screen(source)
    return read, text if read.text == screened else escape_later_keywords(text)


def stand_in(design: Design, source: Elaborated, cache: Cache) -> str:
    """What Icarus runs in place of a text that it cannot read, or that has cuts; else nothing."""
    return source.flat_verilog * bool(source.cuts or not choose_reader(design, cache).icarus_reads)


@dataclass(frozen=True)
class Lowered:
    machine: Machine
    bits_with_logic: dict[str, list[int]]
    """Of each port, those that have logic between them and their registers."""
    has_driven_controls: bool


def lowered(
    design: Design, source: Elaborated, cache: Cache, *, any_synthesis: bool = False
) -> Lowered:
    """Raises `Refusal` for a fault of form, such as a latch, a loop or a second clock.

    With `any_synthesis`, what a `parallel_case` leaves to the tools is undefined.
    """
    free = any_synthesis and has_parallel_case(source)

    def build() -> Lowered:
        gates = _gates(source)
        machine, graph = (
            build_machine(design, _logic(source, gates, free)),
            RegisterGraph(design, gates, {}),
        )
        return Lowered(machine, bits_with_logic(graph), bool(driven_controls(graph)))

    return cache.get(
        "gate.machine", [source.rtlil, design.clock, design.reset, free], Lowered, build
    )


def has_parallel_case(source: Elaborated) -> bool:
    return "\\parallel_case" in source.rtlil


def lower_as_written(source: Elaborated) -> Logic:
    return _logic(source, _gates(source))


def _logic(source: Elaborated, gates: Module, overlaps_undefined: bool = False) -> Logic:
    return Logic(
        wiring_of(gates, overlaps_undefined=overlaps_undefined),
        lambda name: describe_name(source.text, name),
    )


def _gates(source: Elaborated) -> Module:
    for width, words, name in _MEMORY.findall(source.rtlil):
        if int(words or 0) * int(width or 1) > MAX_MEMORY_BITS:
            raise Refusal(
                "limits",
                f"The memory `{name}` has {words} words of {width or 1} bits. A memory of over "
                f"{MAX_MEMORY_BITS:,} bits may stand only where the baseline has it.",
            )
    try:
        gates = lower(source, Path(__file__).with_suffix(".ys"), _CPU_LIMIT_S)
    except (TooManyGates, OutOfTime):
        gates = lower(source, Path(__file__).with_name("cleaned.ys"), _CPU_LIMIT_S)
    outside = re.findall(r"`\\(\S+\.\S+)' is implicitly declared", "\n".join(source.warnings))
    if outside or any("conflicting" in warning for warning in gates.warnings):
        _check_drivers(source, outside)
    # Yosys joins the drivers of one net, so an input may have become a constant or another input.
    uses = Counter([*bits_of(gates.ports, "input"), *"01xz"])
    for port in gates.ports:
        if port.direction == "input" and any(uses[bit] > 1 for bit in port.bits):
            raise Refusal("structure", f"The input `{port.name}` meets a second driver.")
    return gates


def _check_drivers(source: Elaborated, undeclared: list[str]) -> None:
    """Refuses an undeclared net with no driver, and a net with two that an output depends on."""
    words = lower(source, Path(__file__).with_name("drivers.ys"), _CPU_LIMIT_S)
    drivers = Counter(bit for cell in words.cells for bit in cell.result)
    drivers.update(bits_of(words.ports, "input"))
    for name in undeclared:
        if not any(drivers[wire.bits[0]] for wire in words.wires if wire.name.endswith(name)):
            place = describe_name(source.text, name)
            raise Refusal("structure", f"{place} refers to something outside the design.")
    # Blocks often share a loop variable, which is harmless since nothing reads it.
    reads = defaultdict[Bit, list[Bit]](list)
    for index, cell in enumerate(words.cells):
        operands = (bits for bits in cell.pins.values() if bits is not cell.result)
        reads[f"cell {index}"] = [bit for bits in operands for bit in bits]
        for bit in cell.result:
            reads[bit].append(f"cell {index}")
    for bit in cone(bits_of(words.ports, "output"), reads.__getitem__):
        if drivers[bit] > 1 and isinstance(bit, int):
            place = describe_name(source.text, words.bit_names().get(bit, "a net"))
            raise Refusal("structure", f"{place} has a second driver.")
