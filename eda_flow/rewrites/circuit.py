"""The form that every pass works on: the and-inverter graph, with registers and larger nodes.

Those keep whole what a pass restructures or retimes: exclusive ors, multiplexers and sums.
"""

import copy
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from evoharness.eda_flow.design import Latency
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig, Function
from evoharness.eda_flow.logic.certificate import Part, Relation
from evoharness.eda_flow.logic.linear import Linear
from evoharness.eda_flow.logic.tables import function_of
from evoharness.eda_flow.logic.walks import CombinationalLoop, post_order

Word = tuple[int, ...]
"""Literals, the least significant first."""
OUTPUTS = 0
"""Stands for the output ports among a node's readers."""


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
    CELL = auto()
    """A gate of the cell library. An inverted argument passes through an inverter."""
    SELECT = auto()
    """Selects, of which exactly one is high, and then as many values."""
    SUM = auto()
    BIT = auto()
    """One bit of a SUM."""


GATE_DELAY_PS = {Op.AND: 17, Op.XOR: 42, Op.MUX: 38, Op.MAJORITY: 38}
"""Typical of Nangate45 once neighbours have merged into compound cells. Inverters are free."""

GATE_TABLES = {Op.AND: "0001", Op.XOR: "0110", Op.MUX: "01010011", Op.MAJORITY: "00010111"}

IN_AND_GATES: dict[Op, Function] = {
    Op.AND: Aig.and_,
    Op.XOR: Aig.xor,
    # The last term gives the value when both agree and the select is X.
    Op.MUX: lambda aig, s, high, low: aig.or_(aig.mux(s, high, low), aig.and_(high, low)),
    Op.MAJORITY: lambda aig, a, b, c: aig.or_(aig.and_(a, b), aig.and_(c, aig.or_(a, b))),
}


class Name(NamedTuple):
    word: str
    bit: int | None = None


class Protection(NamedTuple):
    name: Name
    attributes: str = ""
    in_chain: bool = False


@dataclass(frozen=True)
class Register:
    d: int
    reset: bool | None = None
    """The value that the asynchronous reset gives it. A synchronous reset is ordinary logic."""
    keep: bool = False
    """A deliberate copy, which synthesis must not merge."""
    initial: bool | None = None
    protected: Protection | None = None
    """Such a register is not moved, merged, copied or dropped."""

    @property
    def first_value(self) -> bool:
        """At power-up, or else after the reset; low if it has neither."""
        return bool(self.reset if self.initial is None else self.initial)


Rule = Callable[["Circuit", int, Word], "Word | None"]
"""Given the new circuit, an old node and its new arguments: its new bits, or None to copy it."""


class Circuit(Aig):
    def __init__(self) -> None:
        super().__init__()
        self.ops = [Op.CONSTANT]
        self.columns: dict[int, int] = {}
        """Of each BIT within its sum."""
        self.tables: dict[int, str] = {}
        """The truth table of each CELL."""
        self.arrival_ps = [0]
        self.inputs: dict[str, Word] = {}
        self.outputs: dict[str, Word] = {}
        self.registers: dict[int, Register] = {}
        self.sums: dict[int, Linear] = {}
        self.names: dict[int, Name] = {}
        self.added_latency: Latency = {}
        """By how many cycles the passes so far have delayed each group of inputs."""
        self.runs_late = False
        """Whether the reset is pipelined, and the inputs have yet to be delayed to match."""
        self.has_initial_values = False
        """Then every register has one, and new ones need one."""
        self.released: Sequence[int] = ()
        """The output bits that can be Z. The last port has a flag for each."""
        self.relations: list[Relation] = []
        """Where the registers are now of the last circuit that a certificate recorded."""

    def leaf(self, op: Op, name: Name | None = None) -> int:
        if name:
            self.names[len(self)] = name
        return self._append((), op)

    def register(self, register: Register, name: Name | None = None) -> int:
        q = self.leaf(Op.REGISTER, name)
        self.registers[q >> 1] = register
        return q

    def connect(self, q: int, d: int) -> None:
        self.registers[q >> 1] = replace(self.registers[q >> 1], d=d)

    def arrival(self, signal: int) -> int:
        return self.arrival_ps[signal >> 1]

    def xor(self, a: int, b: int) -> int:
        inverted = (a ^ b) & 1
        a, b = sorted((a & ~1, b & ~1))
        if a in (FALSE, b):
            return a ^ b ^ inverted
        return self._make(Op.XOR, (a, b)) ^ inverted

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
        return self._make(Op.MUX, (select, high, low))

    def majority(self, *signals: int) -> int:
        a, b, c = sorted(signals)
        if a >> 1 == b >> 1:
            return a if a == b else c
        if b >> 1 == c >> 1:
            return b if b == c else a
        if a <= TRUE:
            return self.or_(b, c) if a else self.and_(b, c)
        return self._make(Op.MAJORITY, (a, b, c))

    def cell(self, table: str, args: Word) -> int:
        if (table, args) not in self.literals:
            self.tables[len(self)] = table
            self.literals[table, args] = self._append(args, Op.CELL)
        return self.literals[table, args]

    def function(self, node: int) -> Function:
        """Of a gate. It passes X on as that gate does in Verilog."""
        return (
            function_of(self.tables[node]) if node in self.tables else IN_AND_GATES[self.ops[node]]
        )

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
        return self._make(Op.SELECT, (*(s for s, _ in choices), *(v for _, v in choices)))

    def choices(self, signal: int) -> tuple[Word, Word]:
        """The selects and values of a SELECT; none for any other signal."""
        if self.ops[signal >> 1] is not Op.SELECT:
            return (), ()
        args = self.operands[signal >> 1]
        half = len(args) // 2
        return args[:half], tuple(value ^ (signal & 1) for value in args[half:])

    def sum(self, total: Linear) -> Word:
        """The bits of `total`. Those that its range makes zeros or signs take no logic."""
        if (word := total.as_word()) is not None:
            return word
        if total not in self.literals:
            whole = self.literals[total] = self._append(total.signals, Op.SUM)
            self.sums[whole >> 1] = total
            self.columns |= {self._append((whole,), Op.BIT) >> 1: i for i in range(total.bits)}
        first_bit = self.literals[total] + 2
        return total.extended(range(first_bit, first_bit + 2 * total.bits, 2))

    def sum_of(self, signal: int) -> tuple[int, int] | None:
        """The SUM node that this is a bit of, and which bit."""
        if signal & 1 or signal >> 1 not in self.columns:
            return None
        return self.operands[signal >> 1][0] >> 1, self.columns[signal >> 1]

    def gate(self, op: Op, args: Word) -> int:
        if op is Op.SELECT:
            return self.select(args[: len(args) // 2], args[len(args) // 2 :])
        gates: dict[Op, Function] = {Op.AND: self.and_, Op.XOR: self.xor, Op.MUX: self.mux}
        return gates.get(op, self.majority)(*args)

    def fanins(self, node: int) -> Word:
        return (self.registers[node].d,) if node in self.registers else self.operands[node]

    def input_signals(self) -> Iterator[int]:
        return (signal for word in self.inputs.values() for signal in word)

    def output_signals(self) -> Iterator[int]:
        return (signal for word in self.outputs.values() for signal in word)

    def live(self, replaced: Mapping[int, int] | None = None) -> list[int]:
        """The nodes that the outputs depend on, each after its arguments."""
        replaced = replaced or {}

        def arguments(node: int) -> list[int]:
            args = (replaced[node],) if node in replaced else self.operands[node]
            return [arg >> 1 for arg in args]

        roots, order = [signal >> 1 for signal in self.output_signals()], []
        roots += [node for node, register in self.registers.items() if register.protected]
        try:
            for node in post_order(roots, arguments):
                order.append(node)
                if node in self.registers and node not in replaced:
                    roots.append(self.registers[node].d >> 1)
        except CombinationalLoop:
            raise NotApplicable("its logic reads as a combinational loop") from None
        return order

    def readers(self) -> defaultdict[int, list[int]]:
        """The nodes that read each live node, in the order of `live`."""
        readers = defaultdict(list, {signal >> 1: [OUTPUTS] for signal in self.output_signals()})
        for node in self.live():
            for source in {signal >> 1 for signal in self.fanins(node)}:
                readers[source].append(node)
        return readers

    def depends(self, signals: Iterable[int], sources: Iterable[int]) -> bool:
        return not {signal >> 1 for signal in sources}.isdisjoint(self.cone(signals))

    def rebuilt(
        self, rule: Rule | None = None, replaced: Mapping[int, int] | None = None
    ) -> "Circuit":
        """A copy of the live nodes, each as `rule` makes it or `replaced` by another signal."""
        new = Circuit()
        new.added_latency, new.runs_late = self.added_latency, self.runs_late
        new.released, new.has_initial_values = self.released, self.has_initial_values
        made: dict[int, Word] = {0: (FALSE,)}
        replaced = {n: signal for n, signal in (replaced or {}).items() if signal != 2 * n}

        def mapped(signals: Iterable[int]) -> Word:
            return tuple([made[signal >> 1][0] ^ (signal & 1) for signal in signals])

        for port, word in self.inputs.items():
            made |= {s >> 1: (new.leaf(Op.INPUT, self.names[s >> 1]),) for s in word}
            new.inputs[port] = mapped(word)
            for old, signal in zip(word, new.inputs[port], strict=True):
                new.arrival_ps[signal >> 1] = self.arrival(old)
        for node in self.live(replaced):
            op, args = self.ops[node], self.operands[node]
            if node in made:
                continue
            if node in replaced:
                made[node] = mapped([replaced[node]])
            elif op is Op.BIT:
                made[node] = (made[args[0] >> 1][self.columns[node]],)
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
        for registers, parts in self.relations:
            signals = [int(part.signal) for part in parts]
            if all(signal >> 1 in made for signal in signals):
                moved = zip(mapped(signals), parts, strict=True)
                new.relations.append(Relation(registers, tuple(Part(s, *p[1:]) for s, p in moved)))
        return new

    def restart_relations(self) -> None:
        """Each register stands for itself, by its index."""
        self.relations = [
            Relation((i,), (Part(2 * node),)) for i, node in enumerate(self.registers)
        ]

    def fork(self) -> "Circuit":
        """One to edit in place of this, with the same nodes."""
        new = copy.copy(self)
        vars(new).update({k: v.copy() for k, v in vars(self).items() if isinstance(v, list | dict)})
        return new

    def reconnect(self, reader: int, moved: Mapping[int, int]) -> None:
        """Has a gate, a register or the `OUTPUTS` read other literals. It must then be rebuilt."""
        if reader == OUTPUTS:
            self.outputs = {p: tuple([moved.get(s, s) for s in w]) for p, w in self.outputs.items()}
        elif reader in self.registers:
            if (d := self.registers[reader].d) in moved:
                self.connect(2 * reader, moved[d])
        else:
            self.operands[reader] = tuple([moved.get(s, s) for s in self.operands[reader]])

    def copy(self, new: "Circuit", node: int, args: Word) -> Word:
        """What `rebuilt` makes of a node when no rule speaks."""
        op = self.ops[node]
        if op is Op.REGISTER:
            return (new.register(self.registers[node], self.names.get(node)),)
        if op is Op.SUM:
            return new.sum(self.sums[node].over(args))
        if op is Op.CELL:
            return (new.cell(self.tables[node], args),)
        return (FALSE if op is Op.WIRE else new.gate(op, args),)

    def freeze(
        self, inputs: Sequence[int], next_state: Mapping[int, int], outputs: Sequence[int]
    ) -> FrozenAig:
        """For a circuit with no SELECT or SUM."""
        aig = Aig()
        made = [FALSE]

        def mapped(signals: Iterable[int]) -> list[int]:
            return [made[signal >> 1] ^ (signal & 1) for signal in signals]

        for node, args in enumerate(self.operands[1:], 1):
            made += [self.function(node)(aig, *mapped(args))] if args else aig.variables(1)
        registers = dict(zip(mapped(next_state), mapped(next_state.values()), strict=True))
        return aig.freeze(mapped(inputs), registers, mapped(outputs))

    def _make(self, op: Op, args: Word) -> int:
        if (op, args) not in self.literals:
            self.literals[op, args] = self._append(args, op)
        return self.literals[op, args]

    def _append(self, operands: Word, op: Op = Op.AND) -> int:
        latest = max([self.arrival_ps[arg >> 1] for arg in operands], default=0)
        self.ops.append(op)
        self.arrival_ps.append(latest + GATE_DELAY_PS.get(op, 0))
        return super()._append(operands)
