"""Merges equal registers to save area, and copies busy ones to save time."""

import math
from dataclasses import replace

from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.rewrites.circuit import OUTPUTS, Circuit, Name
from evoharness.eda_flow.rewrites.passes.move import Move, Trait

MAX_FANOUT = 12

COPY_REGISTERS = Move(
    "copy_registers",
    "fanout_reduction",
    f"Copy each register that has over {MAX_FANOUT} readers",
    "fanout",
    needs=(Trait.CLOCK,),
    cures=("fanout",),
)


def merge_registers(circuit: Circuit) -> Circuit:
    """Also drops those that only ever hold one value."""
    while True:
        registers, replaced = circuit.registers, {}
        first = {
            replace(register, protected=None): node
            for node, register in registers.items()
            if register.protected and not register.protected.in_chain
        }
        for node, register in registers.items():
            if register.protected or register.keep:
                continue
            if register.d <= TRUE and {register.reset, register.initial} <= {None, register.d}:
                replaced[node] = register.d
            elif first.setdefault(register, node) != node:
                replaced[node] = 2 * first[register]
        size, circuit = len(circuit), circuit.rebuilt(replaced=replaced)
        if len(circuit) == size and not replaced:
            return circuit


def copy_registers(circuit: Circuit) -> Circuit:
    """Give each register's readers a copy for every few of them.

    Readers are taken in the order of a depth-first walk, in which those that work together, and
    so will be placed together, are neighbours.
    """
    readers = circuit.readers()
    # From the end of each chain of registers back, since copies are readers too.
    for node in sorted(circuit.registers, key=lambda node: -_chain_length(circuit, node)):
        inner = [reader for reader in readers[node] if reader != OUTPUTS]
        count = math.ceil(len(inner) / MAX_FANOUT)
        if count < 2 or circuit.registers[node].protected:
            continue
        circuit.registers[node] = register = replace(circuit.registers[node], keep=True)
        word, bit = circuit.names.get(node, Name(f"r{node}"))
        names = [Name(f"{word}_copy{i}", bit) for i in range(1, count)]
        copies = [2 * node, *(circuit.register(register, name) for name in names)]
        for position, reader in enumerate(inner):
            copy = copies[position * count // len(inner)]
            args = tuple(copy | (s & 1) if s >> 1 == node else s for s in circuit.fanins(reader))
            if reader in circuit.registers:
                circuit.connect(2 * reader, *args)
            else:
                circuit.operands[reader] = args
        readers[register.d >> 1] += [copy >> 1 for copy in copies[1:]]
    return circuit.rebuilt()


def _chain_length(circuit: Circuit, node: int) -> int:
    """How many registers lead to this one with no gate between."""
    chain = set()
    while node in circuit.registers and node not in chain:
        chain.add(node)
        node = circuit.registers[node].d >> 1
    return len(chain)
