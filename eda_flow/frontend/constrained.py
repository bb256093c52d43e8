"""A design's timing constraints, and the registers that their exceptions depend on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.constraints.objects import DesignNames
from evoharness.eda_flow.constraints.paths import End, group_paths
from evoharness.eda_flow.constraints.reader import read_sdc
from evoharness.eda_flow.constraints.times import Times
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.cuts.flat import flatten
from evoharness.eda_flow.frontend.cuts.timing import CutNames, name_cuts, with_cuts
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline, read_whole
from evoharness.eda_flow.frontend.ports import bit_names
from evoharness.eda_flow.frontend.registers import RegisterGraph, read_registers
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.verilog import flattened
from evoharness.eda_flow.logic.walks import cone

_NO_TIMES = Times(0.0, 0.0, 0.0, 0.0)
"""Which paths count, and for how many cycles, does not depend on the technology."""


def constraints_of(design: Design, cache: Cache, times: Times = _NO_TIMES) -> Constraints:
    """Those of its SDC, or the defaults. Raises `UsageError` if the SDC cannot be honoured."""

    def read() -> Constraints:
        baseline, cut = elaborate_baseline(design, cache), CutNames()
        if not design.sdc:
            defaults = Constraints.default(times, design.clock)
            return with_cuts(defaults, baseline.cuts, baseline.ports, {})
        graph, ports = read_registers(design, baseline, cache), baseline.own_ports
        if baseline.cuts:
            whole = flatten(
                read_whole(design, screen(design.baseline, synthesis=True), cache), cache
            )
            cut = name_cuts(whole, baseline.cuts, baseline.ports)
        names = DesignNames(
            design.top,
            design.clock,
            design.reset.name if design.reset else None,
            bit_names(ports, "input") + bit_names(ports, "inout"),
            bit_names(ports, "output") + bit_names(ports, "inout"),
            {graph.names[variable]: design.clock for variable in graph.registers} | cut.registers,
            cut.macro_pins,
        )
        constraints = read_sdc(design.sdc, names, times)
        return with_cuts(constraints, baseline.cuts, baseline.ports, cut.owners)

    return cache.get("constraints", [design.contract, times], Constraints, read)


def find_by_name(names: Iterable[str], graph: RegisterGraph) -> dict[str, int]:
    """A candidate's variable for each of these names of the baseline's, flattened or not."""
    by_flat_name = {flattened(name): variable for name, variable in graph.aliases.items()}
    found = {name: graph.aliases.get(name) or by_flat_name.get(flattened(name)) for name in names}
    return {name: variable for name, variable in found.items() if variable}


def names_in_exceptions(constraints: Constraints, graph: RegisterGraph) -> dict[int, list[str]]:
    """What the exceptions call each register of a source. Most have no name there."""
    names: dict[int, list[str]] = {variable: [] for variable in graph.registers}
    for name, variable in find_by_name(constraints.named_registers, graph).items():
        names.get(variable, []).append(name)
    return names


@dataclass(frozen=True)
class Fixed:
    """What a candidate must leave as the baseline has it, so that no exception grows."""

    registers: set[int]
    """These stay, by name."""
    ends: set[End]
    """These compute the same from the same registers. An output goes by its place."""


def fixed_by_exceptions(constraints: Constraints, graph: RegisterGraph) -> Fixed:
    """A multicycle path is only right while its data waits, so all that feeds it is fixed too."""
    relaxed = relaxed_ends(constraints, graph)

    def reads(end: End) -> list[End]:
        read = graph.support(literal_at(end, graph))
        return [End("data", variable) for variable in read if variable in graph.registers]

    ends = {end for end in relaxed if end.kind == "data"}
    ends.update(cone([end for end, multicycle in relaxed.items() if multicycle], reads))
    registers = {v for v, names in names_in_exceptions(constraints, graph).items() if names}
    registers.update(end.key for end in ends if end.kind == "data")
    registers.update(read.key for end in (*ends, *relaxed) for read in reads(end))
    for end, untimed, _ in _relaxed_starts(constraints, graph):
        # Logic that moved back across such registers would land on the false paths.
        if end.kind == "data" and len(untimed) > 1 and graph.sources.get(end.key) in untimed:
            registers.add(end.key)
    return Fixed(registers, ends)


def fixed_in_baseline(design: Design, cache: Cache) -> list[str]:
    """The words that have such a register."""
    if not (constraints := constraints_of(design, cache)).can_relax:
        return []
    graph = read_registers(design, elaborate_baseline(design, cache), cache)
    fixed = fixed_by_exceptions(constraints, graph).registers
    return sorted({graph.registers[variable].word for variable in fixed})


def has_relaxed_output(design: Design, cache: Cache) -> bool:
    """Then no logic may move from before an output's register to after it."""
    if not (constraints := constraints_of(design, cache)).can_relax:
        return False
    groups = group_paths(constraints, {}, dict(enumerate(constraints.outputs, 1)), {0: ()})
    spans = zip(groups.spans[0], groups.ends, strict=True)
    return any((not span or span.multicycle) and max(ends).kind == "port" for span, ends in spans)


def relaxed_ends(constraints: Constraints, graph: RegisterGraph) -> dict[End, bool]:
    """Each end with logic that has over a cycle, or is not timed; and whether it is the first.

    No logic can hide behind one signal and the reset, so a false path from only those counts
    just at a register that an exception names.
    """
    found: dict[End, bool] = {}
    names = names_in_exceptions(constraints, graph)
    for end, untimed, slow in _relaxed_starts(constraints, graph):
        read = graph.support(literal_at(end, graph))
        least = 1 if end.kind == "data" and names[end.key] else 2
        if not slow.isdisjoint(read):
            found[end] = True
        elif len(untimed.intersection(read)) >= least:
            found.setdefault(end, False)
    return found


def _relaxed_starts(
    constraints: Constraints, graph: RegisterGraph
) -> Iterator[tuple[End, set[int], set[int]]]:
    """For an end, the starts from which a path would be false, and would be multicycle."""
    if not constraints.can_relax:
        return
    inputs = {graph.aliases[bit]: bit for bit in bit_names(graph.ports, "input")}
    outputs = dict(enumerate(bit_names(graph.ports, "output")))
    groups = group_paths(constraints, inputs, outputs, names_in_exceptions(constraints, graph))
    for column, ends in enumerate(groups.ends):
        untimed, slow = set[int](), set[int]()
        for row, starts in zip(groups.spans, groups.starts, strict=True):
            if (span := row[column]) is None or span.multicycle:
                (slow if span else untimed).update(v for v in starts if v != graph.reset)
        for end in ends if untimed or slow else ():
            if end.kind == "port" or (end.kind == "data" and end.key in graph.used):
                yield end, untimed, slow


def literal_at(end: End, graph: RegisterGraph) -> int:
    return graph.outputs[end.key] if end.kind == "port" else graph.registers[end.key].data


def end_name(end: End, graph: RegisterGraph) -> str:
    return bit_names(graph.ports, "output")[end.key] if end.kind == "port" else graph.names[end.key]
