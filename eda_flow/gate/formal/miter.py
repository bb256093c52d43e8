"""A circuit with registers, whose output is true when a candidate differs from the reference."""

from collections.abc import Sequence

from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import HELD
from evoharness.eda_flow.gate.structure import UNDEFINED_INPUTS, Machine, step_in_reset
from evoharness.eda_flow.logic.aig import FALSE, TRUE, UNKNOWN, Aig, FrozenAig, Rails, rails

Start = Sequence[int | None]
"""Each register's first value, or None where it may be anything."""


def sequential_miter(reference: Reference, candidate: Machine, release: int) -> FrozenAig:
    """Reset is held for the first `release` cycles. The first inputs are the design's data bits."""
    delays, baseline = reference.delays, reference.baseline.machine
    miter = _Miter(len(delays) + HELD)
    inputs = [*miter.data, miter.after(release) ^ 1, FALSE]
    late = [miter.delayed(n, delay, FALSE) for n, delay in zip(inputs, delays, strict=True)]
    late[HELD] = miter.delayed(inputs[HELD], delays[HELD], TRUE if release else FALSE)
    start = _start(baseline.circuit, release)
    wanted, state = miter.run(baseline, start, late)
    shown, _ = miter.run(candidate, _start(candidate.circuit, release), inputs)
    known = miter.known(baseline.circuit, start, late, state)
    aig = miter.aig
    differs = aig.any_of(map(aig.and_, known, map(aig.xor, wanted, shown)))
    compared = miter.after(release + reference.design.settle_cycles if release else max(delays))
    return miter.circuit(aig.and_(differs, compared))


class _Miter:
    def __init__(self, data_bits: int) -> None:
        self.aig = Aig()
        self.data = self.aig.variables(data_bits)
        self._inputs = list(self.data)
        self._undefined = [self._free() for _ in range(UNDEFINED_INPUTS)]
        self._next: dict[int, int] = {}
        self._started = self.delayed(TRUE, 1, FALSE)
        self._powered_up: dict[str, int] = {}

    def after(self, cycles: int) -> int:
        """False for `cycles`, and then true. It latches, which lets induction see that it stays."""
        if cycles == 0:
            return TRUE
        flag = self._register(FALSE)
        self._load(flag, self.aig.or_(flag, self.delayed(TRUE, cycles - 1, FALSE)))
        return flag

    def circuit(self, output: int) -> FrozenAig:
        return self.aig.freeze(self._inputs, self._next, [output])

    def run(
        self, machine: Machine, start: Start, inputs: Sequence[int]
    ) -> tuple[list[int], list[int]]:
        """The outputs and the state.

        Registers of one name power up alike. The baseline's are X then, so any value is fair.
        """
        registers = [self._register(value or FALSE) for value in start]
        state = list(registers)
        for index, name in enumerate(machine.registers):
            if start[index] is None:
                if name not in self._powered_up:
                    self._powered_up[name] = self._free()
                state[index] = self.aig.mux(self._started, state[index], self._powered_up[name])
        outputs, after = self.aig.step(machine.circuit, [*inputs, *self._undefined, *state])
        for register, value in zip(registers, after, strict=True):
            self._load(register, value)
        return outputs, state

    def known(
        self, circuit: FrozenAig, start: Start, inputs: Sequence[int], state: Sequence[int]
    ) -> list[int]:
        """When each output is not X. Only registers that an X can reach get two rails."""
        reads = circuit.supports()[1]
        tainted = (2**UNDEFINED_INPUTS - 1) << len(inputs)
        doubled: dict[int, Rails] = {}
        while fresh := [
            (index, UNKNOWN if value is None else rails(value))
            for index, value in enumerate(start)
            if index not in doubled and (value is None or reads[index] & tainted)
        ]:
            for index, (one, zero) in fresh:
                doubled[index] = (self._register(one), self._register(zero))
                tainted |= 1 << (circuit.inputs + index)
        now = [doubled.get(index, rails(literal)) for index, literal in enumerate(state)]
        values = [*map(rails, inputs), *[UNKNOWN] * UNDEFINED_INPUTS, *now]
        shown, after = self.aig.step_three_valued(circuit, values)
        for index, registers in doubled.items():
            for register, value in zip(registers, after[index], strict=True):
                self._load(register, value)
        return [self.aig.or_(*pair) for pair in shown]

    def delayed(self, literal: int, cycles: int, start: int) -> int:
        for _ in range(cycles):
            register = self._register(start)
            self._load(register, literal)
            literal = register
        return literal

    def _free(self) -> int:
        self._inputs += self.aig.variables(1)
        return self._inputs[-1]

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
