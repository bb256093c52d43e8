"""For the model checker: a circuit with registers, whose output says that a candidate is wrong."""

from collections.abc import Sequence

from evoharness.eda_flow.gate.formal.comparison import Comparison, holds
from evoharness.eda_flow.gate.formal.undefined import track_undefined
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles
from evoharness.eda_flow.gate.structure import step_in_reset
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.resets import HELD, PULSED, Response, kinds_of, settling

Start = Sequence[int | None]
"""Each register's first value, or None where it may be anything."""


def after_long_reset(comparison: Comparison, responses: Sequence[Response]) -> FrozenAig:
    """From any state. Outputs are compared once a reset has been held, or pipelines have filled."""
    cycles = power_up_cycles(comparison.design)
    held = cycles if comparison.design.reset else 0
    miter = _Miter(comparison, held)
    old, new = comparison.tracked.circuit, comparison.new.circuit
    start = [*_start(comparison.old.circuit, held), *[0] * len(comparison.tracked.flags)]
    wanted = miter.run(
        old, comparison.old.registers, start, miter.late_inputs(TRUE if held else FALSE)
    )
    shown = miter.run(new, comparison.new.registers, _start(new, held), miter.inputs)
    faults = miter.faults(wanted, shown, responses)
    return miter.circuit(miter.aig.and_(miter.aig.any_of(faults), miter.after(cycles)))


def from_initial_values(
    comparison: Comparison, responses: Sequence[Response], needs_reset: bool
) -> FrozenAig:
    """The baseline powers up as late as its inputs are. What is unknown in it waits for later."""
    miter, latency = _Miter(comparison, int(needs_reset)), comparison.delays[HELD]
    old, new, aig = comparison.old, comparison.new, miter.aig
    started, filled = miter.after(latency), miter.after(power_up_cycles(comparison.design))

    def run_old(circuit: FrozenAig) -> list[int]:
        late = miter.late_inputs(FALSE)
        return miter.run(circuit, old.registers, _initial(circuit), late, started)

    wanted = with_unknowns = run_old(comparison.tracked.circuit)
    if unknown := set(range(len(old.registers))).difference(old.circuit.initial):
        with_unknowns = run_old(track_undefined(old.circuit, unknown).circuit)
    shown = miter.run(new.circuit, new.registers, _initial(new.circuit), miter.inputs)
    faults = zip(miter.faults(wanted, shown, responses), with_unknowns[len(shown) :], strict=False)
    due = (aig.and_(fault, aig.or_(filled, is_unknown ^ 1)) for fault, is_unknown in faults)
    return miter.circuit(aig.and_(started, aig.any_of(due)))


class _Miter:
    """Its first inputs are the design's data bits, its reset held, and its reset pulsed."""

    def __init__(self, comparison: Comparison, reset_cycles: int) -> None:
        self.aig, self._comparison = Aig(), comparison
        self._free_inputs = self.aig.variables(len(comparison.delays))
        self._next: dict[int, int] = {}
        self._delayed: dict[tuple[int, int], int] = {}
        self._powered_up: dict[str, int] = {}
        self.inputs = list(self._free_inputs)
        self.inputs[HELD] = self.aig.or_(self.inputs[HELD], self.after(reset_cycles) ^ 1)
        for kind in {HELD, PULSED}.difference(kinds_of(comparison.design)):
            self.inputs[kind] = FALSE
        self._undefined = [self._free() for _ in range(comparison.new.circuit.undefined)]

    def late_inputs(self, held_before: int) -> list[int]:
        delays = self._comparison.delays
        late = [self.delayed(n, delay, FALSE) for n, delay in zip(self.inputs, delays, strict=True)]
        late[HELD] = self.delayed(self.inputs[HELD], delays[HELD], held_before)
        return late

    def faults(
        self, wanted: list[int], shown: list[int], responses: Sequence[Response]
    ) -> list[int]:
        aig, comparison, faults = self.aig, self._comparison, []

        def reset(kind: int, age: int) -> int:
            return self.delayed(self.inputs[kind], age, FALSE)

        settles = aig.any_of(reset(*event) for event in settling(comparison.design))
        for bit, response in enumerate(responses):
            free = aig.or_(holds(aig, comparison.ignored[bit], reset), wanted[len(shown) + bit])
            fault = aig.and_(aig.xor(wanted[bit], shown[bit]), free ^ 1)
            if response.fixed:
                due = holds(aig, response.due(comparison.design, comparison.delays[HELD]), reset)
                fault = aig.or_(
                    fault, aig.all_of([due, settles ^ 1, shown[bit] ^ response.fixed.value])
                )
            faults.append(fault)
        return faults

    def after(self, cycles: int) -> int:
        """False for `cycles`, and then true. It latches, which lets induction see that it stays."""
        if cycles == 0:
            return TRUE
        flag = self._register(FALSE)
        self._load(flag, self.aig.or_(flag, self.delayed(TRUE, cycles - 1, FALSE)))
        return flag

    def circuit(self, output: int) -> FrozenAig:
        return self.aig.freeze(self._free_inputs, self._next, [output])

    def run(
        self,
        circuit: FrozenAig,
        names: Sequence[str],
        start: Start,
        inputs: Sequence[int],
        running: int = TRUE,
    ) -> list[int]:
        """The outputs. Registers of one name power up alike: the baseline's might hold anything."""
        registers = [self._register(value or FALSE) for value in start]
        state, powered = list(registers), self.delayed(TRUE, 1, FALSE)
        for index, name in enumerate(names):
            if start[index] is None:
                if name not in self._powered_up:
                    self._powered_up[name] = self._free()
                state[index] = self.aig.mux(powered, state[index], self._powered_up[name])
        same = circuit.undefined == len(self._undefined)
        undefined = self._undefined if same else [FALSE] * circuit.undefined
        outputs, after = self.aig.step(circuit, [*inputs, *undefined, *state])
        self.aig.equations.clear()
        for register, value, now in zip(registers, after, state, strict=True):
            self._load(register, self.aig.mux(running, value, now))
        return outputs

    def delayed(self, literal: int, cycles: int, start: int) -> int:
        for _ in range(cycles):
            if (literal, start) not in self._delayed:
                self._delayed[literal, start] = self._register(start)
                self._load(self._delayed[literal, start], literal)
            literal = self._delayed[literal, start]
        return literal

    def _free(self) -> int:
        self._free_inputs += self.aig.variables(1)
        return self._free_inputs[-1]

    def _register(self, start: int) -> int:
        """ABC starts registers at 0, so one that starts at 1 is stored inverted."""
        return self.aig.variables(1)[0] ^ start

    def _load(self, register: int, value: int) -> None:
        self._next[register & ~1] = value ^ (register & 1)


def _start(circuit: FrozenAig, reset_cycles: int) -> Start:
    """A constant for each register whose value at power-up cannot outlast the reset."""
    aig = Aig()
    state = initial = aig.variables(len(circuit.next_state))
    lasting = set(initial)
    for _ in range(reset_cycles):
        state = step_in_reset(aig, circuit, state)
        lasting = set(initial).intersection(aig.support(state))
        if not lasting:
            break
    pairs = zip(initial, state, strict=True)
    return [None if first in lasting else int(last == TRUE) for first, last in pairs]


def _initial(circuit: FrozenAig) -> Start:
    return [circuit.initial.get(index) for index in range(len(circuit.next_state))]
