"""The one form that every pass works on: a graph of single-bit signals, with whole sums in it.

A signal is a literal: twice its node's index, plus one if it is inverted. Equal nodes are made
once and constants fold as nodes are made, so a pass only has to say what it wants.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from evoharness.eda_flow.rewrites.linear import Linear

FALSE, TRUE = 0, 1
Word = tuple[int, ...]
"""Literals, the least significant first."""


class NotApplicable(Exception):
    """A move cannot be made on this design. The message says why."""


class Op(Enum):
    CONSTANT = auto()
    INPUT = auto()
    REGISTER = auto()
    WIRE = auto()
    """Stands in for a signal that is not made yet, until `rebuilt` replaces it."""
    AND = auto()
    XOR = auto()
    MUX = auto()
    """Select, then the value for 1, then the value for 0."""
    MAJORITY = auto()
    SELECT = auto()
    """Selects, of which exactly one is high, and then as many values."""
    SUM = auto()
    BIT = auto()
    """One bit of a SUM."""


GATE_DELAY_PS = {Op.AND: 17, Op.XOR: 42, Op.MUX: 38, Op.MAJORITY: 38}
"""Typical of Nangate45 once neighbours have merged into compound cells. Inverters are free."""


class Node(NamedTuple):
    op: Op
    args: Word = ()
    column: int = 0
    """Of a BIT within its sum."""


class Name(NamedTuple):
    word: str
    bit: int | None = None


@dataclass(frozen=True)
class Register:
    d: int
    reset: bool | None = None
    """The value that the asynchronous reset gives it. A synchronous reset is ordinary logic."""
    keep: bool = False
    """A deliberate copy, which synthesis must not merge."""


Rule = Callable[["Circuit", int, Word], "Word | None"]
"""Given the new circuit, an old node and its new arguments: its new bits, or None to copy it."""


class Circuit:
    def __init__(self) -> None:
        self.nodes = [Node(Op.CONSTANT)]
        self.arrival_ps = [0]
        self.inputs: dict[str, Word] = {}
        self.outputs: dict[str, Word] = {}
        self.registers: dict[int, Register] = {}
        self.sums: dict[int, Linear] = {}
        self.names: dict[int, Name] = {}
        self._made: dict[Node | Linear, int] = {}

    def leaf(self, op: Op, name: Name | None = None) -> int:
        if name:
            self.names[len(self.nodes)] = name
        return self._append(Node(op))

    def register(self, register: Register, name: Name | None = None) -> int:
        q = self.leaf(Op.REGISTER, name)
        self.registers[q >> 1] = register
        return q

    def connect(self, q: int, d: int) -> None:
        self.registers[q >> 1] = replace(self.registers[q >> 1], d=d)

    def arrival(self, signal: int) -> int:
        return self.arrival_ps[signal >> 1]

    def and_(self, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a in (FALSE, b ^ 1):
            return FALSE
        return b if a in (TRUE, b) else self._make(Node(Op.AND, (a, b)))

    def or_(self, a: int, b: int) -> int:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        inverted = (a ^ b) & 1
        a, b = sorted((a & ~1, b & ~1))
        if a in (FALSE, b):
            return a ^ b ^ inverted
        return self._make(Node(Op.XOR, (a, b))) ^ inverted

    def mux(self, select: int, high: int, low: int) -> int:
        if select & 1:
            select, high, low = select ^ 1, low, high
        if select == FALSE or high == low:
            return low
        if high == low ^ 1:
            return self.xor(select, low)
        if high in (TRUE, select):
            return self.or_(select, low)
        if high in (FALSE, select ^ 1):
            return self.and_(select ^ 1, low)
        if low in (TRUE, select ^ 1):
            return self.or_(select ^ 1, high)
        if low in (FALSE, select):
            return self.and_(select, high)
        return self._make(Node(Op.MUX, (select, high, low)))

    def majority(self, *signals: int) -> int:
        a, b, c = sorted(signals)
        if a >> 1 == b >> 1:
            return a if a == b else c
        if b >> 1 == c >> 1:
            return b if b == c else a
        if a <= TRUE:
            return self.or_(b, c) if a else self.and_(b, c)
        return self._make(Node(Op.MAJORITY, (a, b, c)))

    def tree(self, gate: Callable[[int, int], int], signals: Iterable[int], empty: int) -> int:
        """Join signals with an associative gate, so that the latest passes through the fewest."""
        heap = sorted((self.arrival(signal), signal) for signal in signals)
        while len(heap) > 1:
            joined = gate(heapq.heappop(heap)[1], heapq.heappop(heap)[1])
            heapq.heappush(heap, (self.arrival(joined), joined))
        return heap[0][1] if heap else empty

    def any_of(self, signals: Iterable[int]) -> int:
        return self.tree(self.or_, signals, FALSE)

    def select(self, selects: Sequence[int], values: Sequence[int]) -> int:
        choices = [(s, value) for s, value in zip(selects, values, strict=True) if s != FALSE]
        if TRUE in selects:
            return values[selects.index(TRUE)]
        if len({value for _, value in choices}) == 1:
            return choices[0][1]
        return self._make(Node(Op.SELECT, (*(s for s, _ in choices), *(v for _, v in choices))))

    def choices(self, signal: int) -> tuple[Word, Word]:
        """The selects and values of a SELECT; none for any other signal."""
        op, args, _ = self.nodes[signal >> 1]
        if op is not Op.SELECT:
            return (), ()
        half = len(args) // 2
        return args[:half], tuple(value ^ (signal & 1) for value in args[half:])

    def sum(self, total: Linear) -> Word:
        """The bits of `total`. Those that its range makes zeros or signs take no logic."""
        if (word := total.as_word()) is not None:
            return word
        if total not in self._made:
            self._made[total] = self._append(Node(Op.SUM, total.signals))
            self.sums[self._made[total] >> 1] = total
        args = (self._made[total],)
        return total.extended([self._make(Node(Op.BIT, args, i)) for i in range(total.bits)])

    def sum_of(self, signal: int) -> tuple[int, int] | None:
        """The SUM node that this is a bit of, and which bit."""
        op, args, column = self.nodes[signal >> 1]
        return (args[0] >> 1, column) if op is Op.BIT and not signal & 1 else None

    def gate(self, op: Op, args: Word) -> int:
        if op is Op.AND:
            return self.and_(*args)
        if op is Op.XOR:
            return self.xor(*args)
        if op is Op.MUX:
            return self.mux(*args)
        if op is Op.MAJORITY:
            return self.majority(*args)
        return self.select(args[: len(args) // 2], args[len(args) // 2 :])

    def fanins(self, node: int) -> Word:
        return (self.registers[node].d,) if node in self.registers else self.nodes[node].args

    def input_signals(self) -> Iterator[int]:
        return (signal for word in self.inputs.values() for signal in word)

    def output_signals(self) -> Iterator[int]:
        return (signal for word in self.outputs.values() for signal in word)

    def live(self, replaced: Mapping[int, int] | None = None) -> list[int]:
        """The nodes that the outputs depend on, each after its arguments."""
        replaced = replaced or {}
        order: list[int] = []
        finished: dict[int, bool] = {}
        roots = list(self.output_signals())
        for root in roots:
            stack = [root >> 1]
            while stack:
                node = stack.pop()
                if node < 0:
                    finished[~node] = True
                    order.append(~node)
                    if ~node in self.registers and ~node not in replaced:
                        roots.append(self.registers[~node].d)
                elif node not in finished:
                    finished[node] = False
                    args = (replaced[node],) if node in replaced else self.nodes[node].args
                    stack += [~node, *(arg >> 1 for arg in reversed(args))]
                elif not finished[node]:
                    raise NotApplicable("its logic reads as a combinational loop")
        return order

    def readers(self) -> defaultdict[int, set[int]]:
        """The nodes that read each live node. An output counts as node 0."""
        readers: defaultdict[int, set[int]] = defaultdict(set)
        for signal in self.output_signals():
            readers[signal >> 1].add(0)
        for node in self.live():
            for signal in self.fanins(node):
                readers[signal >> 1].add(node)
        return readers

    def cone(self, signals: Iterable[int]) -> set[int]:
        """The nodes that reach any of `signals` within one cycle."""
        cone = {signal >> 1 for signal in signals}
        stack = list(cone)
        while stack:
            found = {arg >> 1 for arg in self.nodes[stack.pop()].args} - cone
            cone |= found
            stack += found
        return cone

    def depends(self, signals: Iterable[int], sources: Iterable[int]) -> bool:
        return not self.cone(signals).isdisjoint(signal >> 1 for signal in sources)

    def rebuilt(
        self, rule: Rule | None = None, replaced: Mapping[int, int] | None = None
    ) -> Circuit:
        """A copy of the live nodes, each as `rule` makes it or `replaced` by another signal."""
        new = Circuit()
        made: dict[int, Word] = {0: (FALSE,)}
        replaced = {n: signal for n, signal in (replaced or {}).items() if signal != 2 * n}

        def mapped(signals: Iterable[int]) -> Word:
            return tuple([made[signal >> 1][0] ^ (signal & 1) for signal in signals])

        for port, word in self.inputs.items():
            made |= {s >> 1: (new.leaf(Op.INPUT, self.names[s >> 1]),) for s in word}
            new.inputs[port] = mapped(word)
        for node in self.live(replaced):
            op, args, column = self.nodes[node]
            if node in made:
                continue
            if node in replaced:
                made[node] = mapped([replaced[node]])
            elif op is Op.BIT:
                made[node] = (made[args[0] >> 1][column],)
            else:
                args = mapped(args)
                made[node] = (rule and rule(new, node, args)) or self.copy(new, node, args)
            if node in self.names and made[node][0] > TRUE:
                name, signal = self.names[node], made[node][0]
                name = name._replace(word=f"{name.word}_n") if signal & 1 else name
                new.names.setdefault(signal >> 1, name)
        for q, register in list(new.registers.items()):
            new.connect(2 * q, *mapped([register.d]))
        new.outputs = {port: mapped(word) for port, word in self.outputs.items()}
        return new

    def copy(self, new: Circuit, node: int, args: Word) -> Word:
        """What `rebuilt` makes of a node when no rule speaks."""
        op = self.nodes[node].op
        if op is Op.REGISTER:
            return (new.register(self.registers[node], self.names.get(node)),)
        if op is Op.SUM:
            return new.sum(self.sums[node].over(args))
        return (FALSE if op is Op.WIRE else new.gate(op, args),)

    def _make(self, node: Node) -> int:
        if node not in self._made:
            self._made[node] = self._append(node)
        return self._made[node]

    def _append(self, node: Node) -> int:
        latest = max([self.arrival_ps[arg >> 1] for arg in node.args], default=0)
        self.nodes.append(node)
        self.arrival_ps.append(latest + GATE_DELAY_PS.get(node.op, 0))
        return 2 * len(self.nodes) - 2
