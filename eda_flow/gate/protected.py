"""A candidate keeps the baseline's synchronisers and marked registers as they are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.constrained import find_by_name
from evoharness.eda_flow.frontend.marks import write_attribute
from evoharness.eda_flow.frontend.registers import RegisterGraph
from evoharness.eda_flow.frontend.synchronisers import (
    chain_stages,
    feeds_only,
    marked_registers,
    names_register,
)
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.refusal import Refusal

_CHAIN_RULE = "It is part of a synchroniser, which must stay as it is; added stages go after it."
_EXCEPTION_RULE = "A false or multicycle path of the SDC depends on it, so it must stay."
_MARK_RULE = "The baseline marks it, so it must stay, with its name and its attributes."


def check_free_registers(design: Design, baseline: RegisterGraph) -> None:
    words = {register.word for register in baseline.registers.values()}
    for pattern in design.free_registers:
        if not any(names_register(pattern, word) for word in words):
            raise Refusal("interface", f"`{pattern}`, under free_registers, is not a register.")


def match_registers(design: Design, old: RegisterGraph, new: RegisterGraph) -> dict[int, int]:
    """The candidate's variable for each of the baseline's that has one.

    Each goes by its name, flattened or not. A stage of a chain may go by its place instead.
    """
    by_name = find_by_name(old.names.values(), new)
    same = {}
    for variable, name in old.names.items():
        found = by_name.get(name)
        if found and (found in new.registers) == (variable in old.registers):
            same[variable] = found
    named, takers = set(same.values()), defaultdict(list)
    for variable, source in new.sources.items():
        if variable not in named:
            takers[source].append(variable)
    for stage, source in chain_stages(design, old).items():
        if stage not in same and source in same and takers[same[source]]:
            same[stage] = takers[same[source]].pop(0)
    return same


def check_protected(
    design: Design,
    old: RegisterGraph,
    new: RegisterGraph,
    same: Mapping[int, int],
    fixed: Collection[int] = (),
) -> None:
    """`fixed` has the registers that the SDC's exceptions depend on."""
    stages, marked = chain_stages(design, old), dict.fromkeys(marked_registers(design, old))
    protected = list(dict.fromkeys([*stages, *marked, *sorted(fixed)]))

    def refusal(variable: int, fault: str) -> Refusal:
        if variable in fixed:
            return Refusal("structure", f"`{old.names[variable]}` {fault}. {_EXCEPTION_RULE}")
        chain = _chain_of(variable, stages)
        words = ", ".join(dict.fromkeys(_yaml_name(old.registers[v].word) for v in chain))
        rule = _CHAIN_RULE if variable in stages else _MARK_RULE
        return Refusal(
            "structure",
            f"`{old.names[variable]}` {fault}. {rule} If it may change, write "
            f"`free_registers: [{words}]` in design.yaml.",
        )

    owners: dict[int, int] = {}
    for variable in protected:
        if variable not in same:
            moved = ", or has logic before it" * (variable in stages)
            raise refusal(variable, f"is gone{moved}")
        if owners.setdefault(same[variable], variable) != variable:
            raise refusal(variable, f"is merged with `{old.names[owners[same[variable]]]}`")
        if variable in old.used and same[variable] not in new.used:
            raise refusal(variable, "is bypassed: no output depends on it")
        kept = {mark.lower() for mark in new.registers[same[variable]].marks}
        marks = old.registers[variable].marks if variable in stages or variable in marked else ()
        if lost := sorted(mark for mark in marks if mark.lower() not in kept):
            raise refusal(variable, f"has lost its attribute {write_attribute(lost)}")

    for stage, source in stages.items():
        if source not in same or new.sources.get(same[stage]) != same[source]:
            raise refusal(stage, f"no longer takes `{old.names[source]}` with nothing between")
        if _has_gate(new, same[stage]) and not _has_gate(old, stage):
            raise refusal(stage, "has a gate before it, and had none")

    old_copies, new_copies = (Counter(_input_of(g, v) for v in g.registers) for g in (old, new))
    for variable in protected:
        if new_copies[_input_of(new, same[variable])] > old_copies[_input_of(old, variable)]:
            raise refusal(variable, "is duplicated")

    for stage, source in stages.items():
        sealed = feeds_only(old, source, {*stages, *marked})
        if sealed and not feeds_only(new, same[source], {same[v] for v in old.readers(source)}):
            raise refusal(stage, f"is no longer all that reads `{old.names[source]}`")


def _yaml_name(word: str) -> str:
    return f'"{word}"' if "[" in word else word


def _has_gate(graph: RegisterGraph, variable: int) -> bool:
    data = graph.registers[variable].data
    return data > TRUE and data not in graph.names


def _input_of(graph: RegisterGraph, variable: int) -> tuple[int, ...]:
    """What copies of a register have in common."""
    register = graph.registers[variable]
    if variable in graph.sources and variable not in graph.resets:
        return (graph.sources[variable],)
    return (register.data, *register.controls, *register.forced)


def _chain_of(variable: int, stages: Mapping[int, int]) -> list[int]:
    """The registers that are linked to this one, itself included."""
    linked = {variable}
    for stage in reversed(stages):
        if stage in linked and stages[stage] in stages:
            linked.add(stages[stage])
    for stage, source in stages.items():
        if source in linked:
            linked.add(stage)
    return [v for v in dict.fromkeys([*stages, variable]) if v in linked]
