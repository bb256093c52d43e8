"""Decides whether pairs of signals are always equal: by simulation, algebra, BDDs and SAT."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evoharness.eda_flow.gate.formal.combinational.arithmetic import Pair, Sums, has_hard_sums
from evoharness.eda_flow.gate.formal.combinational.polynomials import Algebra
from evoharness.eda_flow.gate.formal.combinational.solver import solve
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig

_PATTERNS = 256
"""Of each density of ones."""
_ROUNDS = 24
_FEW_MONOMIALS, _MANY_MONOMIALS = 1500, 60_000
_PARITY_FAILURES = 2
_QUICK_CPU_S, _THOROUGH_CPU_S = 3, 10
_FIND = "&write reduced.aig; &put; &sat -a -C 200; write_cex -n found.txt"
_BDDS = "&dfs; &put; collapse -r -B 150000; strash; write_aiger reduced.aig"
_CHEAP = (f"&fraig -z -C 100; {_FIND}", _BDDS)
"""The SAT solver can grind for seconds at what algebra or a BDD settles at once."""
_QUICK = f"&fraig -z -C 5000; {_FIND}"
_SLOWER = (_BDDS, f"&fraig -x -C 500; &dc2; &fraig -x -C 30000; {_FIND}")


class Goal(NamedTuple):
    """Wherever `care` is true, `shown` equals `wanted`."""

    subject: str
    wanted: int
    shown: int
    care: int = TRUE

    @property
    def is_plain(self) -> bool:
        return self.wanted == self.shown or self.care == FALSE


@dataclass(frozen=True)
class Failure:
    goal: Goal
    values: dict[int, bool] | None = None
    """Of each variable, in a case that breaks the goal. None if it is only undecided."""


def refute(aig: Aig, goals: Sequence[Goal]) -> Failure | None:
    """A goal that random inputs break. That is far cheaper to find than a proof."""
    return _Problem(aig, goals).simulate()


def decide(aig: Aig, goals: Sequence[Goal], *, thorough: bool = True) -> Failure | None:
    """None if every goal is proved. Only a `thorough` attempt uses the slow methods."""
    problem = _Problem(aig, goals)
    if failure := problem.simulate():
        return failure
    if has_hard_sums(problem.circuit):
        problem.join_sums(_FEW_MONOMIALS)
    for commands in (*_CHEAP, _QUICK):
        if failure := problem.solve(commands, _THOROUGH_CPU_S if thorough else _QUICK_CPU_S):
            return failure
    if thorough:
        problem.join_sums(_MANY_MONOMIALS)
    for commands in _SLOWER if thorough else ():
        if failure := problem.solve(commands, _THOROUGH_CPU_S):
            return failure
    return Failure(problem.goals[0]) if problem.goals else None


def _never_true(faults: FrozenAig) -> set[int]:
    """Of what the SAT solver has left. It is poor at trees of exclusive ors, and algebra is not."""
    proved = {index for index, literal in enumerate(faults.outputs) if literal == FALSE}
    if left := [index for index in range(len(faults.outputs)) if index not in proved]:
        algebra, failures = Algebra(faults), 0
        for index in left:
            if algebra.is_zero([(faults.outputs[index], 1)], 1, _FEW_MONOMIALS):
                proved.add(index)
            elif (failures := failures + 1) == _PARITY_FAILURES:
                break
    return proved


class _Problem:
    """The goals that are still open, as a circuit with three outputs for each."""

    def __init__(self, aig: Aig, goals: Sequence[Goal]) -> None:
        self.goals = list({goal[1:]: goal for goal in goals if not goal.is_plain}.values())
        self._variables = aig.all_variables() if self.goals else []
        outputs = [literal for goal in self.goals for literal in goal[1:]]
        self.circuit = aig.freeze(self._variables, {}, outputs)
        rng, size = random.Random(0), _PATTERNS

        def pattern() -> int:
            even, a, b, c, d = (rng.getrandbits(size * n) for n in (4, 1, 1, 1, 1))
            rare, seldom = a & b & c & d & even, a & ~b
            ones = (1 << size) - 1
            parts = (rare, rare >> 1 ^ ones, seldom, c | d)
            return sum(part << size * n for n, part in enumerate(parts, 4)) | even

        self._patterns = [pattern() for _ in self._variables]

    def simulate(self) -> Failure | None:
        values = self._values()
        for goal, (wanted, shown, care) in zip(self.goals, self._triples(), strict=True):
            if wrong := (values[wanted] ^ values[shown]) & values[care]:
                run = wrong.bit_length() - 1
                return self._failure(goal, [bool(pattern >> run & 1) for pattern in self._patterns])
        return None

    def join_sums(self, limit: int) -> None:
        """Each sum that is joined can make the operands of later ones equal."""
        for _ in range(_ROUNDS):
            if not self.circuit.equations:
                return
            sums = Sums(self.circuit, self._values())
            if operands := sums.equal_operands():
                self._join(operands)
                sums = Sums(self.circuit, self._values())
            if not self.circuit.equations or not (words := sums.equal_words(limit)):
                return
            self._join(words)

    def solve(self, commands: str, cpu_limit_s: int) -> Failure | None:
        if not self.goals:
            return None
        aig = Aig()
        inputs = aig.variables(self.circuit.inputs)
        outputs = iter(aig.step(replace(self.circuit, equations=[]), inputs)[0])
        faults = [
            aig.and_(aig.xor(next(outputs), next(outputs)), next(outputs)) for _ in self.goals
        ]
        # ABC needs an input, even where every fault has folded to a constant.
        read = aig.support(faults)
        answer = solve(aig.freeze(read + aig.variables(1), {}, faults), commands, cpu_limit_s)
        for index, trace in answer.traces.items():
            found = dict(zip(read, trace[0].tolist(), strict=False))
            return self._failure(self.goals[index], [found.get(n, False) for n in inputs])
        self._join([], _never_true(answer.reduced))
        return None

    def _join(self, pairs: Sequence[Pair], proved: frozenset[int] | set[int] = frozenset()) -> None:
        """Put the earlier of each pair in place of the later, and drop the goals that are met."""
        if not pairs and not proved:
            return
        if len(proved) == len(self.goals):
            self.goals, self.circuit = [], FrozenAig(self.circuit.inputs, [], [], [])
            return
        earlier = {
            max(a, b) >> 1: min(a, b) ^ (max(a, b) & 1) for a, b in pairs if a >> 1 != b >> 1
        }
        aig, circuit = Aig(), self.circuit
        inputs = aig.variables(circuit.inputs)
        made = [FALSE, *inputs]

        def moved(literal: int) -> int:
            return made[literal >> 1] ^ (literal & 1)

        for node, (a, b) in enumerate(circuit.gates, circuit.first_gate):
            made.append(moved(earlier[node]) if node in earlier else aig.and_(moved(a), moved(b)))
        aig.equations = [equation.renamed(moved) for equation in circuit.equations]
        now = [Goal("", *map(moved, triple)) for triple in self._triples()]
        kept = [
            index for index, goal in enumerate(now) if not goal.is_plain and index not in proved
        ]
        self.goals = [self.goals[index] for index in kept]
        self.circuit = aig.freeze(inputs, {}, [n for index in kept for n in now[index][1:]])

    def _triples(self) -> list[tuple[int, int, int]]:
        outputs = self.circuit.outputs
        return list(zip(outputs[::3], outputs[1::3], outputs[2::3], strict=True))

    def _values(self) -> list[int]:
        return self.circuit.evaluate(self._patterns, 8 * _PATTERNS)

    def _failure(self, goal: Goal, values: Sequence[bool]) -> Failure:
        return Failure(goal, dict(zip(self._variables, values, strict=True)))
