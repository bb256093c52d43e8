"""Moves registers across the slow cells, and copies them, by their measured slacks."""

import functools
from collections import defaultdict
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.logic.tables import primes
from evoharness.eda_flow.rewrites.cells.estimate import Estimate
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, NotApplicable, Register


def precompute(
    circuit: Circuit, timed: Estimate, share: float, reach: float, hope: float
) -> Circuit:
    """Slow cells that read only registers get a register, loaded from what those will hold.

    `share` of the period is the most slack that is slow. A cell must arrive within `reach` of the
    period, and a cycle early by `hope` periods after its end, which restructuring has yet to cure.
    The result is not rebuilt: its proof needs the registers that nothing reads any longer.
    """
    arrival_ns, period_ns = timed.arrival_ns[::2].tolist(), timed.period_ns
    ahead_ns, has_reset = dict[int, float](), dict[int, bool]()
    for node, register in circuit.registers.items():
        if not register.protected:
            ahead_ns[node] = timed.arrival_ns[register.d] - timed.end_ns
            has_reset[node] = register.reset is not None
    for node in circuit.tables:
        args = [arg >> 1 for arg in circuit.operands[node]]
        if all(arg in ahead_ns for arg in args) and len({has_reset[arg] for arg in args}) == 1:
            own_ns = arrival_ns[node] - max(arrival_ns[arg] for arg in args)
            late_ns = max(ahead_ns[arg] for arg in args) + own_ns
            if late_ns <= hope * period_ns and arrival_ns[node] <= reach * period_ns:
                ahead_ns[node], has_reset[node] = late_ns, has_reset[args[0]]
    literals, readers, slacks_ns, _ = timed.reads
    early = [node for node in ahead_ns if node in circuit.tables]
    leaving = np.isin(literals >> 1, early) & ~np.isin(readers, early)
    wanted = np.unique(literals[leaving & (slacks_ns <= share * period_ns)]).tolist()
    if not wanted:
        raise NotApplicable("no slow logic can be computed a cycle early")
    new = circuit.fork()
    made = {signal: new.register(Register(FALSE)) for signal in wanted}
    # The readers change first, so that each new register is loaded from what the others are.
    for reader in range(len(circuit)):
        new.reconnect(reader, made)
    new.literals = {}

    @functools.cache
    def ahead(signal: int) -> Register:
        """The register that would hold a signal."""
        if signal & 1:
            return _inverted(ahead(signal ^ 1))
        if (node := signal >> 1) in circuit.registers:
            return replace(new.registers[node], keep=False)
        table, args = circuit.tables[node], [ahead(arg) for arg in circuit.operands[node]]
        return Register(
            new.cell(table, tuple(arg.d for arg in args)),
            _value(table, [arg.reset for arg in args]),
            initial=_value(table, [arg.initial for arg in args]),
        )

    new.registers |= {q >> 1: ahead(signal) for signal, q in made.items()}
    return new


def postpone(circuit: Circuit, timed: Estimate, share: float, hope: float) -> Circuit:
    """The last cell before a slow register goes after it, if what reads that has the time."""
    new, made, shown = circuit.fork(), dict[int, int](), {s >> 1 for s in circuit.output_signals()}
    needed = set(circuit.output_signals())
    slow_ns = timed.end_ns - share * timed.period_ns
    for node, register in circuit.registers.items():
        d, gate = register.d, register.d >> 1
        if (
            register.protected
            or node in shown
            or d in needed
            or gate not in circuit.tables
            or timed.arrival_ns[d] < slow_ns
        ):
            continue
        args, table = circuit.operands[gate], circuit.tables[gate]
        own_ns = timed.arrival_ns[d] - timed.arrival_ns[list(args)].max()
        if timed.slack_ns[node] + hope * timed.period_ns > own_ns:
            resets, initials = (
                _causes(table, value, d & 1) for value in (register.reset, register.initial)
            )
            held = [
                new.register(Register(*one))
                for one in zip(args, resets, [False] * len(args), initials, strict=True)
            ]
            made[node] = new.cell(table, tuple(held)) ^ (d & 1)
    if not made:
        raise NotApplicable("no slow register has time to spare after it")
    return new.rebuilt(replaced=made)


def copy_for_slow_readers(circuit: Circuit, timed: Estimate, share: float, most: int) -> Circuit:
    """Slow readers get copies of a register, `most` to each, in the polarity that they read."""
    literals, readers, slacks_ns, _ = timed.reads
    slack_of = defaultdict[int, dict[int, float]](dict)
    for literal, reader, ns in zip(
        literals.tolist(), readers.tolist(), slacks_ns.tolist(), strict=True
    ):
        if literal >> 1 in circuit.registers and reader in circuit.tables:
            slack_of[literal][reader] = min(ns, slack_of[literal].get(reader, ns))
    new = circuit.fork()
    for literal, of_readers in slack_of.items():
        node, register = literal >> 1, circuit.registers[literal >> 1]
        slow = sorted(r for r, ns in of_readers.items() if ns <= share * timed.period_ns)
        others = len(of_readers) + len(slack_of.get(literal ^ 1, ())) - len(slow)
        if register.protected or not slow or register.d <= TRUE:
            continue
        groups = np.array_split(slow, -(-len(slow) // most))
        for group in groups[not literal & 1 and others < 3 :]:
            copy = replace(_inverted(register) if literal & 1 else register, keep=True)
            word, bit = circuit.names.get(node, Name(f"r{node}"))
            q = new.register(copy, Name(f"{word}_{'inverse' if literal & 1 else 'copy'}", bit))
            for reader in group.tolist():
                new.reconnect(reader, {literal: q})
    if len(new) == len(circuit):
        raise NotApplicable("no slow register has many readers")
    return new.rebuilt()


def _inverted(register: Register) -> Register:
    reset, initial = (None if v is None else not v for v in (register.reset, register.initial))
    return replace(register, d=register.d ^ 1, reset=reset, initial=initial)


def _value(table: str, args: list[bool | None]) -> bool | None:
    return None if None in args else table[int("".join(str(int(bool(v))) for v in args), 2)] == "1"


def _causes(table: str, value: bool | None, inverted: int) -> list[bool | None]:
    """Values of a cell's inputs that give a register this one."""
    cube = primes(table, str(int(bool(value) ^ inverted)))[0]
    return [None if value is None else pin == "1" for pin in cube]
