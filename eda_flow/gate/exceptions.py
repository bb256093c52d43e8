"""The logic under a false or multicycle path is the baseline's, between the same registers."""

from collections.abc import Mapping

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.constraints.paths import End
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.constrained import (
    constraints_of,
    end_name,
    find_by_name,
    fixed_by_exceptions,
    literal_at,
    relaxed_ends,
)
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate_baseline
from evoharness.eda_flow.frontend.registers import RegisterGraph, read_registers
from evoharness.eda_flow.gate.formal.combinational.decision import Goal, decide
from evoharness.eda_flow.gate.protected import check_protected, match_registers
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.refusal import Refusal

_RULE = (
    "A false or multicycle path of the SDC depends on it. No logic may move onto or off such a "
    "path, and no stage may be added on or before it."
)


def check_exceptions(design: Design, source: Elaborated, cache: Cache) -> None:
    """Logic that a short search by the solver cannot tell from the baseline's passes."""
    if not (constraints := constraints_of(design, cache)).can_relax:
        return
    old, new = (
        read_registers(design, s, cache) for s in (elaborate_baseline(design, cache), source)
    )
    same, fixed = match_registers(design, old, new), fixed_by_exceptions(constraints, old)
    check_protected(design, old, new, same, fixed.registers)
    named = find_by_name(constraints.named_registers, new)
    for name, variable in find_by_name(constraints.named_registers, old).items():
        if variable in old.registers and named.get(name) != same.get(variable):
            raise Refusal("structure", f"`{name}` has lost its name. {_RULE}")
    was = {variable: original for original, variable in same.items()}
    ends = set(fixed.ends)
    for end in relaxed_ends(constraints, new):
        if end.kind == "port":
            ends.add(end)
        elif was.get(end.key) in old.registers:
            ends.add(End("data", was[end.key]))
        else:
            raise Refusal(
                "structure",
                f"`{new.names[end.key]}` is a new register on a false or multicycle path of the "
                "SDC. Such a path must end where the baseline's does.",
            )
    if not ends:
        return
    aig = Aig()
    variables = dict(zip(new.names, aig.variables(len(new.names)), strict=True))
    shared = {v: variables[same[v]] if v in same else aig.variables(1)[0] for v in old.names}
    before, after = _copy(old, aig, shared), _copy(new, aig, variables)
    goals = []
    for end in sorted(ends):
        wanted = literal_at(end, old)
        shown = literal_at(end if end.kind == "port" else End("data", same[end.key]), new)
        literals = before[wanted >> 1] ^ (wanted & 1), after[shown >> 1] ^ (shown & 1)
        goals.append(Goal(end_name(end, old), *literals))
    failure = decide(aig, goals, thorough=False)
    if failure and failure.values is not None:
        fault = f"`{failure.goal.subject}` does not take what it takes in the baseline."
        raise Refusal("structure", f"{fault} {_RULE}")


def _copy(graph: RegisterGraph, aig: Aig, variables: Mapping[int, int]) -> list[int]:
    """Each node's literal in `aig`, out of reset, and with 0 for whatever is undefined."""
    values = {**variables, **{v: idle for v, idle in graph.resets.items() if idle <= TRUE}}
    copies: list[int] = []
    for node, operands in enumerate(graph.aig.operands):
        if operands:
            copies.append(aig.and_(*(copies[n >> 1] ^ (n & 1) for n in operands)))
        else:
            copies.append(values.get(2 * node, FALSE))
    return copies
