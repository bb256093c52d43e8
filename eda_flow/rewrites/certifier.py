"""Writes a rewrite's certificate: the circuit after each pass, and where its registers went."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.certificate import Link, Part, Relation, Step
from evoharness.eda_flow.logic.cycles import core_registers
from evoharness.eda_flow.logic.linear import add_up
from evoharness.eda_flow.rewrites.circuit import Circuit, Op, Word
from evoharness.eda_flow.rewrites.passes.resets import has_mixed_resets


class Certifier:
    def __init__(self, design: Design, latency: Latency, earlier: Sequence[Link]) -> None:
        """`latency` is what the start had added."""
        self._design, self._latency, self.links = design, latency, list(earlier)
        self.last = FrozenAig(0, [], [], [])
        """The circuit that it recorded last, as the gate will see it."""

    def record(self, move: str, circuit: Circuit, *, retimed: bool = False) -> None:
        """End a step at `circuit`, whose relations then start afresh."""
        relations = self.after_retiming(circuit) if retimed else circuit.relations
        literals = [part.signal for relation in relations for part in relation.parts]
        machine, probes = as_machine(circuit, self._design, map(int, literals))
        found = iter(probes)
        relations = [
            Relation(registers, tuple(part._replace(signal=next(found)) for part in parts))
            for registers, parts in relations
        ]
        self._add(move, circuit, Step(relations, machine))
        self.last = machine
        circuit.restart_relations()

    def finish(self, move: str, circuit: Circuit, names: Mapping[int, str]) -> None:
        """The last step leads to the Verilog, in which each register's node has a name."""
        relations = []
        for registers, (part,) in circuit.relations:
            signal = int(part.signal)
            parts = (Part(names[signal >> 1]),) if signal > TRUE else ()
            relations.append(Relation(registers, parts + (Part(TRUE),) * (signal & 1)))
        self._add(move, circuit, Step(relations))

    def after_retiming(self, circuit: Circuit) -> list[Relation]:
        """Where registers have moved or multiplied, the gate had better unroll the pipelines."""
        core = core_registers(self.last)
        # A register that outlasts a reset cannot be worked out from those that do not.
        lasting = {
            2 * node for node, register in circuit.registers.items() if register.reset is None
        }
        if circuit.added_latency or not has_mixed_resets(circuit):
            lasting = set()
        return [
            relation
            for relation in circuit.relations
            if relation.registers[0] in core or relation.parts[0].signal in lasting
        ]

    def _add(self, move: str, circuit: Circuit, step: Step) -> None:
        added = circuit.added_latency
        latency = {g: n + added.get(g, 0) + circuit.runs_late for g, n in self._latency.items()}
        self.links.append(Link.of(move, latency, step))


def as_machine(
    circuit: Circuit, design: Design, probes: Iterable[int] = ()
) -> tuple[FrozenAig, list[int]]:
    """The circuit with a machine's inputs and its reset as logic; and the probes' literals."""
    aig, reset, probes = Aig(), design.reset, list(probes)
    controls = (design.clock, reset and reset.name)
    data = [s >> 1 for port, word in circuit.inputs.items() if port not in controls for s in word]
    *inputs, held, pulsed = aig.variables(len(data) + 2)
    state = dict(zip(circuit.registers, aig.variables(len(circuit.registers)), strict=True))
    leaves = dict(zip(data, inputs, strict=True))
    if reset:
        leaves[circuit.inputs[reset.name][0] >> 1] = held ^ reset.active_low

    def forced(node: int, value: int, active: int) -> int:
        to = circuit.registers[node].reset
        return (
            value if to is None else aig.or_(value, active) if to else aig.and_(value, active ^ 1)
        )

    seen = {node: forced(node, value, aig.or_(held, pulsed)) for node, value in state.items()}
    early = [node for node, register in circuit.registers.items() if register.protected]
    prompt = made = _logic(aig, circuit, leaves | seen, circuit.runs_late)
    next_state = {}
    if circuit.runs_late:
        delayed = leaves | {node: seen[node] for node in early}
        copies = dict(zip(delayed, aig.variables(len(delayed)), strict=True))
        next_state = {copies[node]: value for node, value in delayed.items()}
        made = _logic(aig, circuit, seen | copies, only_protected=False)

    def literal(signal: int, values: Mapping[int, int] = made) -> int:
        return values[signal >> 1] ^ (signal & 1)

    loaded = {
        state[node]: forced(node, literal(r.d, prompt if r.protected else made), held)
        for node, r in circuit.registers.items()
    }
    outputs = list(map(literal, circuit.output_signals()))
    for flag, bit in enumerate(circuit.released, len(outputs) - len(circuit.released)):
        outputs[bit] = aig.and_(outputs[bit], outputs[flag] ^ 1)
    probed = [literal(signal, state if signal >> 1 in state else made) for signal in probes]
    machine = aig.freeze([*inputs, held, pulsed], loaded | next_state, outputs + probed)
    values = enumerate(register.initial for register in circuit.registers.values())
    initial = {index: int(value) for index, value in values if value is not None}
    shown, probed = machine.outputs[: len(outputs)], machine.outputs[len(outputs) :]
    return replace(machine, outputs=shown, initial=initial), probed


def _logic(
    aig: Aig, circuit: Circuit, leaves: Mapping[int, int], only_protected: bool
) -> dict[int, int]:
    """The literal of each node; or only of those before the protected registers."""
    made, words = {0: FALSE, **leaves}, dict[int, Word]()

    def literal(signal: int) -> int:
        return made[signal >> 1] ^ (signal & 1)

    roots = (register.d for register in circuit.registers.values() if register.protected)
    for node in sorted(circuit.cone(roots)) if only_protected else range(len(circuit)):
        op, operands = circuit.ops[node], circuit.operands[node]
        if op is Op.BIT:
            made[node] = words[operands[0] >> 1][circuit.columns[node]]
        elif op is Op.SUM:
            total = circuit.sums[node]
            words[node] = add_up(aig, [(literal(s), w) for s, w in total.terms], total.width)
        elif op is Op.SELECT:
            selects, values = (list(map(literal, half)) for half in circuit.choices(2 * node))
            two = len(selects) == 2
            made[node] = (
                aig.mux(selects[0], *values) if two else aig.any_of(map(aig.and_, selects, values))
            )
        elif operands:
            made[node] = (Aig.mux if op is Op.MUX else circuit.function(node))(
                aig, *map(literal, operands)
            )
        else:
            made.setdefault(node, FALSE)
    if not only_protected:
        aig.equations += [equation.renamed(literal) for equation in circuit.equations]
    return made
