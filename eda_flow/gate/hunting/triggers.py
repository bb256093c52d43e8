"""Asks a SAT solver for the one input in billions that random simulation never draws."""

import itertools
import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.gate.formal.combinational.solver import solve
from evoharness.eda_flow.logic.aig import FALSE, TRUE, UNKNOWN, Aig, FrozenAig, Rails, rails
from evoharness.eda_flow.logic.resets import HELD

_MAX_TARGETS = 128

Trigger = list[str]
"""The data bits of each cycle: 0, 1, or x where any value will do."""


class Unrolling:
    """A few cycles out of reset, from a known state, with every data bit free."""

    def __init__(self, circuit: FrozenAig, state: list[int], cycles: int) -> None:
        self._aig = Aig()
        self._circuit = replace(circuit, equations=[])
        self._state = state
        self._width = circuit.inputs + HELD - circuit.undefined
        self._data = [self._aig.variables(self._width) for _ in range(cycles)]
        self._undefined = self._aig.variables(circuit.undefined)

    def move_gates(self, gates: list[int]) -> list[Trigger]:
        """Make each of `gates` true in the last cycle: easy, however hard the design's logic."""
        possible = [n for n in dict.fromkeys(self._run(gates)[-1]) if n > TRUE]
        # Most still gates cannot move at all. Those that can are unlikely by a naive estimate too.
        rarest = np.argsort(_chances(self._over_inputs(possible)))[:_MAX_TARGETS]
        return self._solve([possible[index] for index in rarest], "&sat -a -C 30")

    def tell_apart(
        self, baseline: FrozenAig, state: list[Rails], in_flight: Sequence[Sequence[int]]
    ) -> list[Trigger]:
        """Make an output differ. `in_flight` has what each input of the baseline gets first."""
        aig, faults = self._aig, []
        columns = [*zip(*self._data, strict=True), *[[FALSE] * len(self._data)] * 2]
        late = [[*first, *column] for first, column in zip(in_flight, columns, strict=True)]
        for cycle, shown in enumerate(self._run(self._circuit.outputs)):
            inputs = [rails(column[cycle]) for column in late] + [UNKNOWN] * baseline.undefined
            wanted, state = aig.step_three_valued(baseline, inputs + state)
            faults.append(aig.any_of(map(aig.contradicts, shown, wanted)))
        return self._solve([n for n in faults if n > TRUE], "&fraig -x -C 200; &sat -a -C 2000")

    def _run(self, outputs: list[int]) -> list[list[int]]:
        circuit, state, shown = replace(self._circuit, outputs=outputs), self._state, []
        for data in self._data:
            now, state = self._aig.step(circuit, [*data, FALSE, FALSE, *self._undefined, *state])
            shown.append(now)
        return shown

    def _over_inputs(self, outputs: list[int]) -> FrozenAig:
        return self._aig.freeze([*itertools.chain(*self._data), *self._undefined], {}, outputs)

    def _solve(self, targets: list[int], commands: str) -> list[Trigger]:
        if not targets or not self._width:
            return []
        circuit = self._over_inputs(targets)
        supports = circuit.supports()[0]
        traces = solve(circuit, f"&put; {commands}; write_cex -n found.txt").traces
        found = (
            "".join(
                "01"[value] if supports[target] >> bit & 1 else "x"
                for bit, value in enumerate(trace[0, : len(self._data) * self._width].tolist())
            )
            for target, trace in traces.items()
        )
        return [textwrap.wrap(bits, self._width) for bits in dict.fromkeys(found)]


def _chances(circuit: FrozenAig) -> list[float]:
    """Of each output being true, if the operands of every gate were independent."""
    chances = [0.0, 1.0] + [0.5, 0.5] * circuit.inputs
    for a, b in circuit.gates:
        chances += (both := chances[a] * chances[b], 1 - both)
    return [chances[literal] for literal in circuit.outputs]
