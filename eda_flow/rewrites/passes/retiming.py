"""Adds pipeline stages and moves registers, keeping what the design does after a reset.

Every gate keeps its function and runs some cycles behind the original: its lag. Registers with an
asynchronous reset need a value for the cycles before the release, so the circuit is taken to have
rested until then, in its reset state with low inputs. Where a register would not rest, as in a
free-running counter, a gate holds it until the first real cycle reaches its stage.
"""

from dataclasses import replace

import numpy as np

from evoharness.eda_flow.design import Latency
from evoharness.eda_flow.frontend.constrained import has_relaxed_output
from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.logic.certificate import Part, Relation
from evoharness.eda_flow.rewrites.circuit import (
    GATE_DELAY_PS,
    Circuit,
    Name,
    NotApplicable,
    Op,
    Register,
)
from evoharness.eda_flow.rewrites.passes import schedule
from evoharness.eda_flow.rewrites.passes.gates import looping_nodes
from evoharness.eda_flow.rewrites.passes.move import TREES, Move, Request, Trait
from evoharness.eda_flow.rewrites.passes.registers import MAX_FANOUT, merge_registers
from evoharness.eda_flow.rewrites.passes.resets import has_mixed_resets
from evoharness.eda_flow.rewrites.passes.schedule import Graph, Ints
from evoharness.eda_flow.rewrites.simulation import after_reset

CLOCK_TO_Q_PS = 85
RESET_PIN_PS = 20
"""How much slower a register with an asynchronous reset is."""
SETUP_PS = 40
PORT_PS = 115
"""The flows' 0.1 ns at each port, and its buffer."""
PS_PER_DOUBLED_FANOUT = 18
MAX_COUNTED_FANOUT = 64
"""One huge net must not set a slow period that every other stage then fills."""
_ANY_PERIOD_PS = 1 << 22
_REACH = 2
"""How many stages a gate may move beyond those that the added latency spans."""

HALF_STAGES = Move(
    "half_stages",
    "pipeline_register",
    "Add up to half of the allowed stages, placed by timing",
    "stages",
    needs=(Trait.LATENCY,),
    brings=TREES,
)
ALL_STAGES = Move(
    "all_stages",
    "pipeline_register",
    "Add as many of the allowed stages as shorten the period, placed by timing",
    "stages",
    needs=(Trait.LATENCY,),
    brings=TREES,
    cures=("deep", "port"),
)
RETIME_HALFWAY = Move(
    "retime_halfway",
    "retiming",
    "Move the design's own registers for half of what that can gain, with fewer new ones",
    "retiming",
    needs=(Trait.REGISTERS,),
)
RETIME = Move(
    "retime",
    "retiming",
    "Move the design's own registers too, for the shortest period",
    "retiming",
    needs=(Trait.REGISTERS,),
    cures=("deep", "port"),
)
RETIME_WITH_MARGIN = Move(
    "retime_with_margin",
    "retiming",
    "Retime, with a margin on the stages outside feedback loops",
    "retiming",
    needs=(Trait.REGISTERS, Trait.LOOPS),
    cures=("shallow",),
    long_shot=True,
)
LATENCY_SHARE = {HALF_STAGES: 0.5, ALL_STAGES: 1.0}
_DERATING = 1.25
"""Scales the delays outside feedback loops, to leave room there for what the model misses."""


def retime(circuit: Circuit, request: Request, latency_share: float = 0.0) -> Circuit:
    """The circuit at its shortest period, with the least added latency that reaches it."""
    plan, headroom = _Plan(circuit, request, latency_share), request.headroom
    graph = plan.graph(plan.most_added)
    if schedule.earliest(graph, _ANY_PERIOD_PS) is None:
        raise NotApplicable("a register that must stay where it is leaves no room for stages")
    period_ps = schedule.shortest_period_ps(graph)
    if RETIME_HALFWAY in request.moves.values() and not latency_share:
        fixed = np.clip(0, graph.lowest, graph.highest)
        period_ps += (
            schedule.shortest_period_ps(replace(graph, lowest=fixed, highest=fixed)) - period_ps
        ) // 2
    added = headroom.least(plan.needed(graph, period_ps))
    if plan.protected:
        added = dict.fromkeys(added, max(added.values()))
    home = dict.fromkeys(plan.moving, 0)
    stages = schedule.fewest_registers(plan.graph(added), period_ps, home)
    lags = (stages + added[headroom.design.main_group]).tolist()
    # A register that could be on either side of its own node goes after it, and keeps its name.
    for node in sorted(plan.moving - plan.restless):
        lags[node] = min(lags[node], lags[circuit.registers[node].d >> 1])
    retimed = merge_registers(_Builder(plan, lags).build())
    retimed.added_latency = added if latency_share else circuit.added_latency
    return retimed


class _Plan:
    """The circuit as a graph to schedule, with the outputs in stage 0.

    A register that moves becomes a node on its D side, with the register on the edges out of it.
    Those with a reset and those without cannot merge, so one kind is pinned, like ports.
    """

    def __init__(self, circuit: Circuit, request: Request, latency_share: float) -> None:
        self.circuit, self.request, self.design = circuit, request, request.headroom.design
        self.most_added = request.headroom.most(latency_share)
        self.protected = [node for node, r in circuit.registers.items() if r.protected]
        """These stay in the stage of the inputs, and so all groups of inputs are delayed alike."""
        if self.protected:
            self.most_added = dict.fromkeys(self.most_added, min(self.most_added.values()))
        self.reset_pipelined = latency_share > 0 and "reset" in request.moves
        registers = circuit.registers
        with_reset = {node for node, register in registers.items() if register.reset is not None}
        self.resets = not self.reset_pipelined and 2 * len(with_reset) > len(registers)
        self.moving = with_reset if self.resets else registers.keys() - with_reset
        self.moving.difference_update(self.protected)
        self.pinned = sorted(registers.keys() - self.moving - {*self.protected})
        self.valued = self.resets or circuit.has_initial_values
        """Whether new registers need a value, for a reset or for power-up."""
        if self.resets and any(registers[n].first_value != registers[n].reset for n in with_reset):
            raise NotApplicable("a register's initial value is not its reset value")
        if has_mixed_resets(circuit) and any(self.most_added.values()):
            assert self.reset_pipelined, "pinned registers would need stages of their own"
        self.rest = after_reset(circuit, 1, request.cache)[0]
        self.restless = {
            node
            for node in self.moving
            if self.valued and self.rest[registers[node].d] != self.rest[2 * node]
        }
        self._early = [*self.protected, len(circuit)]
        """Those, and the node of the graph at which their inputs end."""
        self._graph = self._unbounded_graph()

    def graph(self, added: Latency) -> Graph:
        lowest, highest = self._graph.lowest.copy(), self._graph.highest.copy()
        for port, word in self.circuit.inputs.items():
            nodes = [signal >> 1 for signal in word]
            lowest[nodes] = highest[nodes] = -added[self.design.group_of(port)]
        lowest[self._early] = highest[self._early] = -added[self.design.main_group]
        if self.reset_pipelined:
            lowest[self.pinned] = highest[self.pinned] = 1 - added[self.design.main_group]
        return replace(self._graph, lowest=lowest, highest=highest)

    def needed(self, graph: Graph, period_ps: int) -> dict[str, int]:
        """The cycles that each group needs to meet the period."""
        stages = schedule.latest(replace(graph, highest=np.maximum(graph.highest, 0)), period_ps)
        needed = dict.fromkeys(self.most_added, 0)
        for port, word in self.circuit.inputs.items():
            group = self.design.group_of(port)
            needed[group] = max(needed[group], *(-int(stages[s >> 1]) for s in word))
        if self.protected:
            first = int(stages[self._early].min())
            needed[self.design.main_group] = max(needed[self.design.main_group], -first)
        if self.reset_pipelined:
            first = min((int(stages[node]) for node in self.pinned), default=0)
            needed[self.design.main_group] = max(needed[self.design.main_group], 1 - first)
        return needed

    def _unbounded_graph(self) -> Graph:
        circuit, moves = self.circuit, self.request.moves
        size = len(circuit)
        protected_input, output, pinned_input = range(size, size + 3)
        sink = dict.fromkeys(self.pinned, pinned_input)
        sink |= dict.fromkeys(self.protected, protected_input)
        edges = [(s >> 1, sink.get(n, n)) for n in range(size) for s in circuit.fanins(n)]
        edges += [(signal >> 1, output) for signal in circuit.output_signals()]
        borders, outputs = self.request.borders, [s >> 1 for s in circuit.output_signals()]
        inputs = [signal >> 1 for signal in circuit.input_signals()]
        links = borders.links if borders else []
        outside_ps = [0] * (len(edges) - len(outputs))
        outside_ps += borders.margins_ps if borders else [PORT_PS - SETUP_PS] * len(outputs)
        outside_ps += [ps for _, _, ps in links]
        edges += [(outputs[source], inputs[target]) for source, target, _ in links]
        outside_ps = [ps for ps, edge in zip(outside_ps, edges, strict=True) if edge[0]]
        tail, head = np.array([e for e in edges if e[0]], dtype=np.int64).reshape(-1, 2).T

        own_ps = np.array([GATE_DELAY_PS.get(op, 0) for op in circuit.ops] + [0, 0, 0])
        own_ps[sorted(self.restless)] = GATE_DELAY_PS[Op.AND] * any(self.most_added.values())
        # Copies of a register split its load: part comes before them and the rest after.
        fanout = np.bincount(tail, minlength=size + 3).clip(1, MAX_COUNTED_FANOUT)
        after = fanout.clip(max=MAX_FANOUT if "fanout" in moves else MAX_COUNTED_FANOUT)
        before_ps = PS_PER_DOUBLED_FANOUT * np.log2(fanout / after)
        delay_ps = (own_ps + before_ps)[head] + PS_PER_DOUBLED_FANOUT * np.log2(after)[tail]
        if RETIME_WITH_MARGIN in moves.values():
            delay_ps[~np.isin(head, sorted(looping_nodes(circuit)))] *= _DERATING
        delay_ps += outside_ps
        delays: Ints = delay_ps.round().astype(np.int64)
        launch_ps = np.full(size + 3, CLOCK_TO_Q_PS + RESET_PIN_PS * self.resets)
        np.maximum.at(launch_ps, head, launch_ps[0] + delays)
        ports_ps = CLOCK_TO_Q_PS + np.array(borders.arrivals_ps, int) if borders else PORT_PS
        launch_ps[inputs] = ports_ps + before_ps[inputs]

        lowest = np.full(size + 3, -max(self.most_added.values()) - _REACH)
        highest = np.full(size + 3, _REACH)
        fixed = [0, output, pinned_input, *self.pinned]
        lowest[fixed] = highest[fixed] = 0
        registers = np.isin(tail, list(self.moving)).astype(np.int64)
        relaxed = not borders and has_relaxed_output(self.design, self.request.cache)
        stays = (head == output) & (self.design.keep_ports_registered or relaxed)
        kept = registers * (("retiming" not in moves) | stays)
        return Graph(tail, head, registers, kept, delays, launch_ps, lowest, highest)


class _Builder:
    """Makes the scheduled circuit beside the old one, then drops what is no longer read."""

    def __init__(self, plan: _Plan, lags: list[int]) -> None:
        self.plan, self.lags, self.old = plan, lags, plan.circuit
        cycles = -min(lags) if plan.valued else 0
        self.history = after_reset(self.old, cycles, plan.request.cache)
        self.new = Circuit()
        self.chains = [[self.new.leaf(Op.WIRE)] for _ in self.old.ops]
        """Each old node's new signal, then the same after each further register."""
        self.started = [TRUE]
        """High from 0, 1, 2... cycles after the release."""

    def build(self) -> Circuit:
        old, new, output_lag = self.old, self.new, self.lags[-1]
        made = {}
        for port, word in old.inputs.items():
            new.inputs[port] = tuple(new.leaf(Op.INPUT, old.names[s >> 1]) for s in word)
            for signal, pin in zip(word, new.inputs[port], strict=True):
                made[signal >> 1] = self.held(signal >> 1, pin) if self.plan.valued else pin
        for node, (op, args) in enumerate(zip(old.ops, old.operands, strict=True)):
            if node in self.plan.moving:
                d = self.read(old.registers[node].d, self.lags[node])
                made[node] = self.held(node, d) if node in self.plan.restless else d
            elif node in old.registers:
                register = old.registers[node]
                d = self.read(register.d, 0 if register.protected else output_lag)
                made[node] = new.register(replace(register, d=d), old.names.get(node))
            elif args:
                made[node] = new.gate(op, tuple(self.read(arg, self.lags[node]) for arg in args))
                if node in old.names:
                    new.names[self.chains[node][0] >> 1] = old.names[node]
        new.outputs = {
            p: tuple(self.read(s, output_lag) for s in w) for p, w in old.outputs.items()
        }
        new.released, new.has_initial_values = old.released, old.has_initial_values
        for registers, (part,) in old.relations:
            node, inverted = divmod(int(part.signal), 2)
            shift = self.lags[node] - output_lag - (node in self.plan.moving)
            signal = self.chains[node][0] ^ inverted if node else inverted
            new.relations.append(Relation(registers, (Part(signal, shift=shift),)))
        return new.rebuilt(replaced={self.chains[n][0] >> 1: signal for n, signal in made.items()})

    def read(self, signal: int, lag: int) -> int:
        """An old signal as a reader with this lag needs it."""
        node = signal >> 1
        if node == 0:
            return signal
        chain, own = self.chains[node], node in self.plan.moving
        wanted = own + lag - self.lags[node]
        while len(chain) <= wanted:
            name, stage = self.old.names.get(node), len(chain) - own
            # A register of the user's keeps its name only while it holds what it did.
            if name and (stage or (self.plan.request.borders and self.lags[node])):
                name = name._replace(word=f"{name.word}_q{stage}")
            value = self.plan.valued and self.value(node, -len(chain) - self.lags[node])
            chain.append(self.register(chain[-1], value, name))
        return chain[wanted] ^ (signal & 1)

    def register(self, d: int, value: bool, name: Name | None) -> int:
        reset = value if self.plan.resets else None
        initial = value if self.old.has_initial_values else None
        return self.new.register(Register(d, reset, initial=initial), name)

    def value(self, node: int, cycle: int) -> bool:
        """In the original, counted from the release. No input can have reached the node by then."""
        if cycle < 0:
            return bool(self.plan.rest[2 * node])
        signal = self.old.registers[node].d if node in self.plan.moving else 2 * node
        return bool(self.history[cycle][signal])

    def held(self, node: int, signal: int) -> int:
        """`signal`, but the node's value at rest until the first cycle reaches its stage."""
        lag = max(0, self.lags[node])
        while len(self.started) <= lag:
            name = Name("started", len(self.started))
            self.started.append(self.register(self.started[-1], False, name))
        return self.new.mux(self.started[lag], signal, TRUE if self.plan.rest[2 * node] else FALSE)
