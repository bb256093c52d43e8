"""The moves on cells. Each try draws a variant, a window and its settings from a seeded source."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from evoharness.eda_flow.rewrites.cells import scripts, sequential, windows
from evoharness.eda_flow.rewrites.cells.estimate import Estimate, Surroundings, estimate
from evoharness.eda_flow.rewrites.cells.late_signals import select_late
from evoharness.eda_flow.rewrites.cells.mapper import Window, map_window
from evoharness.eda_flow.rewrites.cells.redundancy import merge_equivalent
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.passes.move import Move, Trait
from evoharness.eda_flow.rewrites.passes.registers import merge_registers
from evoharness.eda_flow.rewrites.simulation import values_in_reset

MAP_CELLS = Move(
    "map_cells",
    "logic_restructure",
    "Map the logic to the library's gates by their delays, and have synthesis keep each",
    "cells",
)
RESTRUCTURE = Move(
    "restructure",
    "logic_restructure",
    "Rebuild the slowest cells with one of ABC's scripts, by when their inputs arrive",
    "cells",
    cures=("control", "deep"),
)
LATE_SIGNALS = Move(
    "late_signals",
    "logic_restructure",
    "Compute a slow cone for both values of a late signal, which then only selects",
    "cells",
    cures=("control",),
)
PRECOMPUTE = Move(
    "precompute",
    "loop_restructure",
    "Keep a slow comparison or decode of registers in a register, computed a cycle early",
    "cells",
    needs=(Trait.REGISTERS,),
    cures=("loop",),
)
SHIFT_REGISTERS = Move(
    "shift_registers",
    "retiming",
    "Move registers across the slow cells next to them, by the measured slack on each side",
    "cells",
    needs=(Trait.REGISTERS,),
    cures=("deep", "port"),
)
SPLIT_LOADS = Move(
    "split_loads",
    "fanout_reduction",
    "Give the slow readers of a register copies of their own, in the polarity that they read",
    "cells",
    needs=(Trait.REGISTERS,),
    cures=("fanout",),
)
RECOVER_AREA = Move(
    "recover_area",
    "micro_optimization",
    "Rebuild the cells off the slow paths for the least area that their slack allows",
    "cells",
)
MERGE_EQUAL_REGISTERS = Move(
    "merge_equal_registers",
    "micro_optimization",
    "Drop registers that, after a reset, always hold a constant or another's value",
    "cells",
    needs=(Trait.REGISTERS,),
)
REMAP = Move("remap", "micro_optimization", "Choose the slowest cells again as they stand", "cells")

_FIRST_MAPPINGS = (
    "balance4",
    "shrink_and_balance",
    "choices",
    "balance_twice",
    "sopb",
    "decompose",
)
_LATER_MAPPINGS = ("remap", "remap", "by_fanout", "balance6", "balance_twice")
_ALL_AGAIN = 0.5
"""The chance that all logic is mapped again, since other paths had been slowed to save area."""
_LOADS = (1.0, 1.5, 2.0)
"""What a cell is taken to drive, in the library's smallest inverters."""


@dataclass
class Try:
    """One try of a move on a circuit."""

    circuit: Circuit
    timed: Estimate
    around: Surroundings
    slack: float
    """The share of the period within which a cell counts as slow, at the most."""
    rng: random.Random
    retimed: list[Circuit] = field(default_factory=list)
    """The circuit just after its registers moved, which the certificate needs."""

    def share(self) -> float:
        return self.slack * self.rng.choice((0.1, 0.4, 1.0))

    def rebuilt(self, nodes: set[int], options: Mapping[str, str], sooner: float | None) -> Circuit:
        fitting = [name for name in options if len(nodes) <= scripts.MOST_GATES.get(name, math.inf)]
        name, load = self.rng.choice(fitting), self.rng.choice(_LOADS)
        window = windows.window_of(self.circuit, nodes, self.timed, sooner)
        return remapped(self.circuit, window, options[name], self.around, load)

    def mended(self, circuit: Circuit, *names: str) -> Circuit:
        """With whatever is now slower than before rebuilt by one of these scripts."""
        before_ns, self.circuit = self.timed.period_ns, circuit
        self.timed = estimate(circuit, self.around)
        sooner = max(0.05, 1 - 0.92 * before_ns / self.timed.period_ns)
        slow = windows.slow_gates(circuit, self.timed, sooner, len(circuit), self.rng)
        options = {name: scripts.FOR_SPEED[name] for name in names}
        if self.rng.random() < _ALL_AGAIN:
            return self.rebuilt(windows.gates_of(circuit), options, None)
        return self.rebuilt(
            windows.widened(circuit, slow, 3), options, self.rng.choice((None, sooner))
        )

    def moved(self, circuit: Circuit) -> Circuit:
        self.retimed.append(circuit)
        circuit = circuit.fork()
        circuit.restart_relations()
        return merge_registers(circuit)


def remapped(
    circuit: Circuit, window: Window, script: str, around: Surroundings, load: float
) -> Circuit:
    if not window.roots:
        raise NotApplicable("it has no such logic")
    new = circuit.fork()
    made = map_window(new, window, script, load, around.technology, around.cache)
    return windows.redirected(new, made, (n for n in range(len(circuit)) if n not in window.nodes))


def as_cells(circuit: Circuit, around: Surroundings) -> Circuit:
    """With a cell for every plain gate, and nothing restructured."""
    plain = windows.gates_of(circuit) - circuit.tables.keys()
    return (
        remapped(circuit, windows.window_of(circuit, plain), scripts.MAP_AS_IT_IS, around, 2.0)
        if plain
        else circuit
    )


def first_mapping(circuit: Circuit, timed: Estimate, around: Surroundings, number: int) -> Circuit:
    """Of all the logic, which has only just become cells. Each number takes another script."""
    script = scripts.FOR_SPEED[_FIRST_MAPPINGS[number % len(_FIRST_MAPPINGS)]]
    window = windows.window_of(circuit, windows.gates_of(circuit), timed)
    return remapped(circuit, window, script, around, _LOADS[-1])


def _map_cells(one: Try) -> Circuit:
    """All of the logic again, now that the loads on its inputs are known."""
    name = one.rng.choice(_LATER_MAPPINGS)
    return one.rebuilt(windows.gates_of(one.circuit), {name: scripts.FOR_SPEED[name]}, None)


def _restructure(one: Try, options: Mapping[str, str] = scripts.FOR_SPEED) -> Circuit:
    rng = one.rng
    slow = windows.slow_gates(one.circuit, one.timed, one.share(), rng.choice((30, 100, 600)), rng)
    nodes = windows.widened(one.circuit, slow, rng.choice((0, 0, 2, 99)))
    return one.rebuilt(nodes, options, rng.choice((None, 0.08, 0.2)))


def _remap(one: Try) -> Circuit:
    return _restructure(one, {"remap": scripts.MAP})


def _recover_area(one: Try) -> Circuit:
    """Only mapping respects each end's time, so the other scripts get idle gates alone."""
    gates, sooner = windows.gates_of(one.circuit), one.rng.choice((0.02, 0.05, 0.08))
    if one.rng.random() < _ALL_AGAIN:
        return one.rebuilt(gates, {"remap": scripts.MAP}, sooner)
    idle = gates - windows.slow_nodes(one.timed, one.share() / 2)
    return one.rebuilt(idle, scripts.FOR_AREA, sooner)


def _late_signals(one: Try) -> Circuit:
    selected = select_late(one.circuit, one.timed, one.share(), one.rng)
    return one.mended(as_cells(selected, one.around), "balance6")


def _precompute(one: Try) -> Circuit:
    reach, hope = one.rng.choice((0.45, 0.6, 0.8)), one.rng.choice((0.1, 0.3, 0.6))
    moved = one.moved(sequential.precompute(one.circuit, one.timed, one.share(), reach, hope))
    return one.mended(moved, "balance_twice", "rewrite_and_balance", "collapse")


def _shift_registers(one: Try) -> Circuit:
    hope = one.rng.choice((-0.05, 0.0, 0.08))
    if one.rng.random() < 0.5:
        moved = sequential.postpone(one.circuit, one.timed, one.share(), hope)
    else:
        reach = one.rng.choice((0.4, 0.5, 0.7))
        moved = sequential.precompute(one.circuit, one.timed, one.share(), reach, hope)
    moved = one.moved(moved)
    return one.mended(moved, "remap", "balance6") if hope > 0 else moved


def _split_loads(one: Try) -> Circuit:
    most = one.rng.choice((6, 12, 32))
    return one.moved(
        sequential.copy_for_slow_readers(one.circuit, one.timed, one.share() / 2, most)
    )


def _merge_equal_registers(one: Try) -> Circuit:
    first = values_in_reset(one.circuit, one.around.resets, one.around.cache)
    return one.mended(one.moved(merge_equivalent(one.circuit, first)), "remap")


CELL_MOVES: dict[Move, Callable[[Try], Circuit]] = {
    MAP_CELLS: _map_cells,
    RESTRUCTURE: _restructure,
    LATE_SIGNALS: _late_signals,
    PRECOMPUTE: _precompute,
    SHIFT_REGISTERS: _shift_registers,
    SPLIT_LOADS: _split_loads,
    MERGE_EQUAL_REGISTERS: _merge_equal_registers,
    REMAP: _remap,
    RECOVER_AREA: _recover_area,
}
