"""A candidate may put no logic of its own before a set or clear pin.

Such a pin acts on a glitch, which no simulation by cycles shows, and passes it on within the cycle.
"""

from collections.abc import Mapping

from evoharness.eda_flow.frontend.registers import RegisterGraph
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.refusal import Refusal


def driven_controls(graph: RegisterGraph) -> dict[int, int]:
    """Each set or clear that is more than the reset or its synchroniser, with a register on it."""
    users = {c: v for v, register in graph.registers.items() for c in register.controls}
    return {c: v for c, v in users.items() if not graph.resets.keys() >= set(graph.support(c))}


def check_controls(old: RegisterGraph, new: RegisterGraph, same: Mapping[int, int]) -> None:
    """Each driven control is the same gates on the same registers as one of the baseline's."""
    aig = Aig()
    variables = dict(zip(new.names, aig.variables(len(new.names)), strict=True))
    shared = {v: variables[other] for v, other in same.items()}
    allowed = {old.aig.copy_cone(control, aig, shared) for control in driven_controls(old)}
    for control, variable in driven_controls(new).items():
        if new.aig.copy_cone(control, aig, variables) not in allowed:
            drivers = {new.registers[v].word for v in new.support(control) if v in new.registers}
            raise Refusal(
                "structure",
                f"`{new.names[variable]}` is set or reset asynchronously from "
                f"`{'`, `'.join(sorted(drivers)[:3])}`, as no register of the baseline is. Only "
                "the reset, a synchroniser of it, or the baseline's own logic, on registers of "
                "the same names, may drive such a pin.",
            )
