"""Unrolls a circuit through time, making only the logic that is asked for."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from evoharness.eda_flow.logic.aig import FALSE, Aig, FrozenAig


class Frames:
    """A frame is one clock cycle. Frames may be negative."""

    def __init__(
        self,
        aig: Aig,
        circuit: FrozenAig,
        read_input: Callable[[int, int], int],
        read_register: Callable[[int, int], int | None],
    ) -> None:
        """Both functions take an index and a frame. For None, the frame before loads a register."""
        self._aig, self._circuit = aig, circuit
        self._read_input, self._read_register = read_input, read_register
        self.made = defaultdict[int, dict[int, int]](lambda: {0: FALSE})
        """By frame, the literal of each node so far."""
        self._sums = defaultdict[int, list[int]](list)
        """For each bit of a sum, its equations. A sum is made as a whole, as algebra needs it."""
        for index, equation in enumerate(circuit.equations):
            for node in equation.results:
                self._sums[node].append(index)

    def values(self, literals: Sequence[int], frame: int) -> list[int]:
        made = self.made[frame]
        if missing := [literal >> 1 for literal in literals if literal >> 1 not in made]:
            self._make(missing, frame)
        return [made[literal >> 1] ^ (literal & 1) for literal in literals]

    def _make(self, waiting: list[int], frame: int) -> None:
        circuit, made, sums = self._circuit, self.made[frame], self._sums
        gates, first = circuit.gates, circuit.first_gate
        needed: set[int] = set()
        equations: set[int] = set()
        while waiting:
            node = waiting.pop()
            if node in made or node in needed:
                continue
            needed.add(node)
            if node >= first:
                a, b = gates[node - first]
                waiting += (a >> 1, b >> 1)
                for index in sums.get(node, ()):
                    if index not in equations:
                        equations.add(index)
                        waiting += [literal >> 1 for literal in circuit.equations[index].literals]
        order, loaded = sorted(needed), []
        leaves = [node for node in order if node < first]
        for node in leaves:
            if (index := node - 1 - circuit.inputs) < 0:
                made[node] = self._read_input(node - 1, frame)
            elif (value := self._read_register(index, frame)) is not None:
                made[node] = value
            else:
                loaded.append(index)
        values = self.values([circuit.next_state[index] for index in loaded], frame - 1)
        made.update(zip((1 + circuit.inputs + index for index in loaded), values, strict=True))
        and_ = self._aig.and_
        for node in order[len(leaves) :]:
            a, b = gates[node - first]
            made[node] = and_(made[a >> 1] ^ (a & 1), made[b >> 1] ^ (b & 1))
        self._aig.equations += [
            circuit.equations[index].renamed(lambda n: made[n >> 1] ^ (n & 1))
            for index in sorted(equations)
        ]
