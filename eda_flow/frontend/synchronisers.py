"""Finds the registers that must stay as they are: synchronisers, those with a mark, and
those that the SDC's exceptions depend on.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.constrained import constraints_of, fixed_by_exceptions
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate
from evoharness.eda_flow.frontend.marks import write_attribute
from evoharness.eda_flow.frontend.registers import RegisterGraph, read_registers
from evoharness.eda_flow.frontend.screen import screen


@dataclass(frozen=True)
class ProtectedRegister:
    name: str
    """Flattened as Yosys does it: `u.s1`, or `lane[0].s1`."""
    bits: tuple[int, ...]
    """Positions from the least significant bit, whatever the declared range."""
    attributes: str
    """Verilog to write before its declaration, made from a fixed list; empty if it has no mark."""
    in_chain: bool
    """Whether these bits are stages of a chain, which may have no logic before or between them."""


def protected_registers(
    design: Design, source: Elaborated, cache: Cache
) -> list[ProtectedRegister]:
    """A word whose bits differ in their marks, or in being a stage, has a record for each kind.

    Only the baseline's bind a candidate.
    """
    constraints = constraints_of(design, cache)

    def find() -> list[ProtectedRegister]:
        graph = read_registers(design, source, cache)
        stages = chain_stages(design, graph)
        words = defaultdict(list)
        fixed = fixed_by_exceptions(constraints, graph).registers
        for variable in stages.keys() | marked_registers(design, graph) | fixed:
            register = graph.registers[variable]
            attributes = write_attribute(sorted(register.marks))
            words[register.word, attributes, variable in stages].append(register.position)
        return [
            ProtectedRegister(name, tuple(sorted(bits)), attributes, in_chain)
            for (name, attributes, in_chain), bits in sorted(words.items())
        ]

    key = [source.rtlil, design.reset, design.free_registers, constraints]
    return cache.get("protected", key, list[ProtectedRegister], find)


def protected_in_baseline(design: Design, cache: Cache) -> list[ProtectedRegister]:
    baseline = elaborate(design, screen(design.baseline, synthesis=True), cache)
    return protected_registers(design, baseline, cache)


def marked_registers(design: Design, graph: RegisterGraph) -> list[int]:
    registers = graph.registers.items()
    return [v for v, register in registers if register.marks and not _free(design, register.word)]


def chain_stages(design: Design, graph: RegisterGraph) -> dict[int, int]:
    """Each stage of a chain, in order, with what it takes: an input, or a register.

    Marked registers form a chain wherever one takes an input or another. Any register extends a
    chain if it is all that reads the stage before. An unmarked chain starts at an input, and has
    at least two stages.
    """
    marked = set(marked_registers(design, graph))
    takers = defaultdict(list)
    for variable, source in graph.sources.items():
        if not _free(design, graph.registers[variable].word):
            takers[source].append(variable)

    def following(stage: int) -> list[int]:
        if len(takers[stage]) == 1 and feeds_only(graph, stage, set(takers[stage])):
            return takers[stage]
        return [taker for taker in takers[stage] if taker in marked]

    inputs = [variable for variable in list(takers) if variable not in graph.registers]
    firsts = [v for source in inputs for v in takers[source] if v in marked or following(v)]
    stages = {first: graph.sources[first] for first in firsts}
    for stage in (waiting := list(firsts)):
        stages |= dict.fromkeys(following(stage), stage)
        waiting += following(stage)
    for variable in sorted(marked - stages.keys()):
        if graph.sources.get(variable) in marked:
            stages[variable] = graph.sources[variable]
    return stages


def feeds_only(graph: RegisterGraph, variable: int, registers: set[int]) -> bool:
    return registers.issuperset(graph.readers(variable)) and not graph.reaches_output(variable)


def names_register(pattern: str, word: str) -> bool:
    """A name under `free_registers` may have a `*`, and covers every word of an array."""
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*") + r"(\[\d+\])*", word))


def _free(design: Design, word: str) -> bool:
    return any(names_register(pattern, word) for pattern in design.free_registers)
