"""The one simulator: bit-parallel, in two values or in three."""

import ctypes
import functools
import hashlib
import platform
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from evoharness.eda_flow.cache import Cache, cached_file
from evoharness.eda_flow.logic.aig import Aig, FrozenAig
from evoharness.eda_flow.logic.words import ALL_RUNS, Words, random_words
from evoharness.eda_flow.tools.process import run_tool, scratch
from evoharness.errors import UsageError

PATTERNS = 1024
"""How many random input vectors a signature covers."""

_NODE_BYTES = 32


class Program:
    """A circuit in the form that `simulator.c` runs."""

    def __init__(self, circuit: FrozenAig, cache: Cache, probes: Iterable[int] = ()) -> None:
        """`probes` are literals to simulate even if no output needs them."""
        self.circuit = circuit
        self.kernel = _kernel(cache.folder)
        roots = [*circuit.outputs, *circuit.next_state]
        operands = _operands(circuit, [*roots, *probes])
        depths = [0] * (circuit.first_gate + len(circuit.gates))
        levels = defaultdict[int, tuple[list[int], list[int]]](lambda: ([], []))
        for node, literals in operands.items():
            depths[node] = 1 + max([depths[literal >> 1] for literal in literals])
            levels[depths[node]][len(literals) - 2].append(node)
        self.levels = len(levels)
        self.nodes = list(range(circuit.first_gate))
        """The circuit's node behind each of the simulator's."""
        offsets = [_NODE_BYTES * node for node in range(len(depths))]

        def encode(literals: Iterable[int]) -> list[int]:
            return [offsets[n >> 1] + (n & 1) * _NODE_BYTES // 2 for n in literals]

        code: list[int] = []
        for _, (ands, multiplexers) in sorted(levels.items()):
            code += (len(ands), len(multiplexers))
            code += encode(n for node in ands + multiplexers for n in operands[node])
            for node in ands + multiplexers:
                offsets[node] = _NODE_BYTES * len(self.nodes)
                self.nodes.append(node)
        self.code = np.array(code + encode(roots), dtype=np.uint32)


class Simulation:
    """Runs from power-up, in three values, or in two if given a generator.

    A register with no initial value starts at X, or at random.
    """

    def __init__(self, program: Program, rng: np.random.Generator | None = None) -> None:
        circuit = program.circuit
        registers = len(circuit.next_state)
        self._program = program
        self.values = np.zeros((len(program.nodes), 2, 2), dtype=np.uint64)
        """Of each node: the gates as in the last cycle, the registers as in the next."""
        self.values[0, 1] = ALL_RUNS
        self.state = self.values[1 + circuit.inputs : circuit.first_gate]
        """For each register, the runs in which it is 1 and those in which it is 0."""
        self.moved = np.zeros_like(self.state)
        """In three values: the runs in which each register has risen, and has fallen."""
        self._sampled = np.zeros_like(self.state)
        self._noise = np.zeros(2, dtype=np.uint64)
        self._three_valued = rng is None
        if rng is not None:
            self._noise[:] = random_words(rng) | np.uint64(1)
            self.state[:, 0] = random_words(rng, registers)
            self.state[:, 1] = ~self.state[:, 0]
        for index, value in circuit.initial.items():
            self.state[index] = [[ALL_RUNS * value], [ALL_RUNS * (1 - value)]]
        counts = (circuit.inputs - circuit.undefined, circuit.undefined, registers, program.levels)
        arrays = (program.code, self.values, self._sampled, self._noise, self.moved)
        fields = [*counts, len(circuit.outputs), *(array.ctypes.data for array in arrays)]
        self._header = np.array(fields, dtype=np.uint64)

    def copy(self) -> "Simulation":
        other = Simulation(self._program, None if self._three_valued else np.random.default_rng(0))
        other.state[:] = self.state
        return other

    def run(self, inputs: Words) -> Words:
        """The outputs just before each edge, by cycle and bit.

        In three values a signal, in or out, has one more axis: surely 1, then surely 0.
        """
        kernel = self._program.kernel
        signal = (2, 2) if self._three_valued else (2,)
        if inputs.shape[1:] != (int(self._header[0]), *signal):
            raise ValueError(f"inputs of shape {inputs.shape} do not fit the circuit")
        inputs = np.ascontiguousarray(inputs, dtype=np.uint64)
        outputs = np.empty((len(inputs), len(self._program.circuit.outputs), *signal), np.uint64)
        step = kernel.run_three_valued if self._three_valued else kernel.run_two_valued
        step(self._header.ctypes, ctypes.c_uint64(len(inputs)), inputs.ctypes, outputs.ctypes)
        return outputs


def signatures(aig: Aig, literals: Sequence[int]) -> list[int]:
    """Each literal's values under a fixed set of random input vectors, one bit for each."""
    circuit, size = aig.freeze(aig.all_variables(), {}, literals), PATTERNS // 8
    data = random.Random(0).randbytes(size * circuit.inputs)
    patterns = [int.from_bytes(data[n : n + size], "little") for n in range(0, len(data), size)]
    values = circuit.evaluate(patterns, PATTERNS)
    return [values[literal] for literal in circuit.outputs]


def _operands(circuit: FrozenAig, roots: list[int]) -> dict[int, tuple[int, ...]]:
    """Of each needed gate. Three gates that form an inverting multiplexer become one node."""
    first, gates = circuit.first_gate, circuit.gates
    needed = {root >> 1 for root in roots}
    nodes = {}
    for node in reversed(range(first, first + len(gates))):
        if node in needed:
            operands: tuple[int, ...] = gates[node - first]
            a, b = operands
            if a & b & 1 and min(a, b) >> 1 >= first:
                (p, q), (r, s) = gates[(a >> 1) - first], gates[(b >> 1) - first]
                for select, high in ((p, q), (q, p)):
                    if select ^ 1 in (r, s):
                        operands = (select, high, r + s - (select ^ 1))
            nodes[node] = operands
            needed.update([literal >> 1 for literal in operands])
    return dict(reversed(nodes.items()))


@functools.cache
def _kernel(folder: Path) -> ctypes.CDLL:
    source = Path(__file__).with_suffix(".c")
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    library = folder.absolute() / f"simulator-{platform.machine()}-{digest}.so"
    return ctypes.CDLL(str(cached_file(library, lambda: _compiled(source))))


def _compiled(source: Path) -> bytes:
    with scratch() as build:
        command = ["cc", "-O2", "-shared", "-fPIC", "-o", "built.so", str(source)]
        run = run_tool(command, build, deadline_s=300)
        if run.returncode != 0:
            raise UsageError(
                "The simulator needs a C compiler. Get it with: sudo apt-get install gcc "
                f"libc6-dev\n{run.output[-300:]}"
            )
        return (build / "built.so").read_bytes()
