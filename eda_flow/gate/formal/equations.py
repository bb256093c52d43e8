"""Checks a certificate's circuit: that it is well formed, and that its adders add."""

from evoharness.eda_flow.frontend.wiring import MAX_NODES
from evoharness.eda_flow.gate.formal.combinational.decision import Goal, decide
from evoharness.eda_flow.gate.structure import MAX_FLOPS
from evoharness.eda_flow.logic.aig import FALSE, Aig, Equation, FrozenAig
from evoharness.eda_flow.logic.linear import add_up
from evoharness.eda_flow.logic.walks import cone

_MAX_SUM_BITS = 32_768
_MAX_FALSE_EQUATIONS = 8


def check_form(circuit: FrozenAig, inputs: int, outputs: int) -> None:
    """Raises `ValueError`."""
    end = 2 * (circuit.first_gate + len(circuit.gates))
    read = [*circuit.outputs, *circuit.next_state]
    read += [literal for equation in circuit.equations for literal in equation.literals]
    gates = enumerate(circuit.gates, circuit.first_gate)
    if (circuit.inputs, circuit.undefined, len(circuit.outputs)) != (inputs, 0, outputs):
        raise ValueError("its ports are not the baseline's")
    if len(circuit.gates) > MAX_NODES or len(circuit.next_state) > 2 * MAX_FLOPS:
        raise ValueError("it is too large")
    if not (
        all(0 <= literal < end for literal in read)
        and all(0 <= a < 2 * node and 0 <= b < 2 * node for node, (a, b) in gates)
        and all(
            0 <= i < len(circuit.next_state) and v in (0, 1) for i, v in circuit.initial.items()
        )
        and all(0 < len(equation.bits) <= _MAX_SUM_BITS for equation in circuit.equations)
    ):
        raise ValueError("it reads a signal that it does not have")


def true_equations(circuit: FrozenAig) -> list[int]:
    """The indices of those that are proved."""
    if not circuit.equations:
        return []
    aig = Aig()
    aig.step(circuit, aig.variables(circuit.first_gate - 1))
    doubtful = [
        index
        for index, (bits, terms) in enumerate(list(aig.equations))
        if add_up(aig, terms, len(bits)) != bits
    ]
    # Equal adders on different signals become one problem, once their terms are variables.
    aig = Aig()
    variables = aig.variables(max((len(e.terms) for e in circuit.equations), default=0))
    goals = {index: _goals(aig, variables, circuit, index) for index in doubtful}
    false = {index for index in doubtful if not goals[index]}
    for _ in range(_MAX_FALSE_EQUATIONS):
        failure = decide(aig, [goal for index in goals.keys() - false for goal in goals[index]])
        if failure is None:
            return [index for index in range(len(circuit.equations)) if index not in false]
        false |= {i for i in doubtful if any(goal[1:] == failure.goal[1:] for goal in goals[i])}
    return [index for index in range(len(circuit.equations)) if index not in goals]


def _goals(aig: Aig, variables: list[int], circuit: FrozenAig, index: int) -> list[Goal]:
    """That its bits are the sum, whatever its terms are; none if they read more than the terms."""
    equation: Equation = circuit.equations[index]
    first, made = circuit.first_gate, {0: FALSE}
    for (literal, _), variable in zip(equation.terms, variables, strict=False):
        made.setdefault(literal >> 1, variable ^ (literal & 1))

    def operands(node: int) -> list[int]:
        return [n >> 1 for n in circuit.gates[node - first]] if node >= first else []

    def moved(literal: int) -> int:
        return made[literal >> 1] ^ (literal & 1)

    for node in sorted(cone([bit >> 1 for bit in equation.bits], operands, set(made))):
        if node < first:
            return []
        made[node] = aig.and_(*map(moved, circuit.gates[node - first]))
    bits, terms = equation.renamed(moved)
    wanted = add_up(aig, terms, len(bits))
    aig.equations.clear()
    return [Goal("a sum", *pair) for pair in zip(wanted, bits, strict=True)]
