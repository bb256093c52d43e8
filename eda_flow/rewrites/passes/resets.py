"""What reset means to a circuit whose registers are about to move."""

from evoharness.eda_flow.design import Reset
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.logic.certificate import Part
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, NotApplicable, Register
from evoharness.eda_flow.rewrites.passes.gates import looping_nodes
from evoharness.eda_flow.rewrites.passes.move import Move, Trait

PIPELINE_RESET = Move(
    "pipeline_reset",
    "micro_optimization",
    "Send the reset down the added stages with the data, so that registers need no reset pin",
    "reset",
    needs=(Trait.LATENCY, Trait.SLOW_RESET),
    cures=("shallow",),
    long_shot=True,
)


def has_resets(circuit: Circuit) -> bool:
    return any(register.reset is not None for register in circuit.registers.values())


def has_mixed_resets(circuit: Circuit) -> bool:
    return len({register.reset is None for register in circuit.registers.values()}) > 1


def reads_unreset_registers(circuit: Circuit) -> bool:
    """Whether any logic sees an X at power-up."""
    unreset = [2 * n for n, r in circuit.registers.items() if r.reset is None and r.initial is None]
    return circuit.depends((arg for args in circuit.operands for arg in args), unreset)


def must_pipeline_reset(circuit: Circuit) -> bool:
    """Whether resetting added stages would be wrong, since something works on through a reset."""
    feedthrough = circuit.depends(circuit.output_signals(), circuit.input_signals())
    return has_resets(circuit) and (has_mixed_resets(circuit) or feedthrough)


def pipeline_reset(circuit: Circuit, reset: Reset) -> Circuit:
    """Catch the asynchronous reset in one register, and apply it synchronously from there.

    That register is low at the first edge after a reset, however short, when the others should
    already hold their reset values. So the result is right only once they run a cycle behind it.
    """
    registers = dict(circuit.registers)
    if circuit.has_initial_values:
        raise NotApplicable("a pipelined reset would lose the design's initial values")
    protected = {node for node, register in registers.items() if register.protected}
    if not protected.isdisjoint(looping_nodes(circuit) if protected else ()) or circuit.depends(
        (registers[node].d for node in protected),
        (2 * node for node in registers.keys() - protected),
    ):
        raise NotApplicable("a pipelined reset would come too late for a protected register")
    running = circuit.register(Register(TRUE, reset=False), Name("out_of_reset"))
    held = circuit.inputs[reset.name][0] ^ reset.active_low
    relations = {relation.parts[0].signal: relation for relation in circuit.relations}
    for node, register in registers.items():
        relation = (
            relations.pop(2 * node, None)
            if register.protected or register.reset is not None
            else None
        )
        if register.reset is not None and not register.protected:
            d = circuit.select((running, running ^ 1), (register.d, int(register.reset)))
            circuit.registers[node] = Register(d)
            if relation:
                loaded = circuit.mux(held, int(register.reset), register.d)
                relations[2 * node] = relation._replace(parts=(Part(loaded, shift=-1),))
    circuit.relations, circuit.runs_late = list(relations.values()), True
    return circuit
