"""Checks the form of a netlist, and turns it into a circuit that takes one step a cycle."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Bit, bits_of
from evoharness.eda_flow.frontend.wiring import ONE, ZERO, Flop, Wiring, data_ports
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.machines import Pins, step_circuit
from evoharness.eda_flow.logic.walks import CombinationalLoop
from evoharness.eda_flow.refusal import Refusal

MAX_FLOPS = 20_000
_LATCH = "a latch; assign it on every path through its block"


@dataclass(frozen=True)
class Machine:
    """The circuit's inputs: the data bits, reset held, reset pulsed, and the undefined values.

    Every `'bx` and every reading of an undriven net has an undefined value of its own.
    """

    circuit: FrozenAig
    registers: list[str]
    """Their names; none in the circuits of a certificate."""
    released: list[int] = field(default_factory=list)
    """The output bits that can be Z, and then read 0. A further output for each says when."""
    hints: dict[str, list[int]] = field(default_factory=dict)
    """The literals of the wires that an author has added for the proof."""

    def words(self) -> dict[str, list[int]]:
        """The indices of each named vector's registers, from its lowest bit."""
        words = defaultdict[str, list[tuple[int, int]]](list)
        for index, name in enumerate(self.registers):
            found = re.fullmatch(r"(.*)\[(-?\d+)\]", name)
            words[found[1] if found else name].append((int(found[2]) if found else 0, index))
        return {word: [index for _, index in sorted(bits)] for word, bits in words.items()}

    def without_initial_values(self) -> "Machine":
        return replace(self, circuit=replace(self.circuit, initial={}))


def step_in_reset(aig: Aig, circuit: FrozenAig, state: list[int]) -> list[int]:
    """A machine's next state while its reset is held, under any data."""
    data = aig.variables(circuit.inputs - 2 - circuit.undefined)
    return aig.step(circuit, [*data, TRUE, FALSE, *aig.variables(circuit.undefined), *state])[1]


class _VerilogAig(Aig):
    def mux(self, select: int, high: int, low: int) -> int:
        """As in Verilog, a select that is X gives 1 if a constant 1 meets another 1."""
        if TRUE in (high, low):
            return self.or_(select, low) if high == TRUE else self.or_(select ^ 1, high)
        return super().mux(select, high, low)


class Logic:
    """A netlist's gates as a graph over its inputs and registers, less what no output needs."""

    def __init__(self, wiring: Wiring, describe: Callable[[str], str]) -> None:
        self.wiring = wiring
        self._describe = describe
        self.aig = _VerilogAig()
        sources = [*bits_of(wiring.ports, "input"), *wiring.flops, *wiring.others]
        self.nets = dict(zip(self.aig.variables(len(sources)), sources, strict=True))
        """The net of each variable."""
        self._literals: dict[Bit, int] = {ZERO: FALSE, ONE: TRUE}
        self._literals |= {net: variable for variable, net in self.nets.items()}
        self._build_gates()
        self.outputs = [self.literal(net) for net in bits_of(wiring.ports, "output")]
        for index, net in zip(wiring.released, wiring.release_flags, strict=True):
            self.outputs.append(self.literal(net))
            self.outputs[index] = self.aig.and_(self.outputs[index], self.outputs[-1] ^ 1)
        live = self.reach(self.outputs)
        self.flops = {net: flop for net, flop in wiring.flops.items() if net in live}
        for net, cell in wiring.others.items():
            if net in live:
                driver = _LATCH if "LATCH" in cell.kind else f"a {cell.kind}, which is not logic"
                raise Refusal("structure", f"{self.describe(net)} is driven by {driver}.")
        if len(self.flops) > MAX_FLOPS:
            raise Refusal("limits", f"The design has over {MAX_FLOPS:,} flip-flops.")

    def name(self, net: Bit) -> str:
        return self.wiring.names.get(net, net if isinstance(net, str) else f"${net}")

    def describe(self, net: Bit) -> str:
        """For the start of a message."""
        return "Some logic" if self.name(net).startswith("$") else self._describe(self.name(net))

    def literal(self, net: Bit) -> int:
        known = self._literals.get(net)
        return self.aig.variables(1)[0] if known is None else known

    def clock(self, flop: Flop) -> int:
        """The literal whose rising edge the flip-flop takes."""
        return self.literal(flop.clock) ^ (not flop.rising)

    def controls(self, flop: Flop) -> list[int]:
        """The literals that override the flip-flop while they are true."""
        return [self.literal(net) ^ (not high) for net, high, _ in flop.overrides]

    def reach(self, roots: list[int], *, clocks: bool = True) -> set[Bit]:
        """The inputs and registers that `roots` depend on, over any number of cycles."""
        reached: set[Bit] = set()
        seen: set[int] = set()
        while roots:
            nets = [self.nets[v] for v in self.aig.support(roots, seen) if v in self.nets]
            reached.update(nets)
            roots = []
            for flop in filter(None, map(self.wiring.flops.get, nets)):
                roots += [self.literal(flop.data), *self.controls(flop), clocks * self.clock(flop)]
        return reached

    def _build_gates(self) -> None:
        try:
            self.wiring.build_gates(self.aig, self._literals, self.literal)
        except CombinationalLoop as loop:
            named = self.describe(min(loop.args, key=lambda net: net not in self.wiring.names))
            raise Refusal("structure", f"{named} is on a combinational loop.") from None


def build_machine(design: Design, logic: Logic) -> Machine:
    """Refuses any clock but the design's, and any asynchronous control but its reset."""
    ports = {port.name: port for port in logic.wiring.ports}
    clock = logic.literal(ports[design.clock].bits[0]) if design.clock else None
    _check_clock(logic, clock)
    reset = ports[design.reset.name].bits[0] if design.reset else None
    _check_controls(logic, reset if design.reset and design.reset.asynchronous else None)

    data = [logic.literal(net) for p in data_ports(design, logic.wiring.ports) for net in p.bits]
    hints = _usable_hints(logic, clock)
    probes = [literal for word in hints.values() for literal in word]
    read_by_hints = logic.reach(probes)
    flops = logic.flops | {n: f for n, f in logic.wiring.flops.items() if n in read_by_hints}
    pins = {logic.literal(net): _pins(logic, net, flop) for net, flop in flops.items()}
    in_reset = logic.literal(reset) ^ design.reset.active_low if reset and design.reset else None
    circuit = step_circuit(logic.aig, data, in_reset, pins, [*logic.outputs, *probes])
    shown, probed = (
        circuit.outputs[: len(logic.outputs)],
        iter(circuit.outputs[len(logic.outputs) :]),
    )
    given = logic.wiring.initial
    initial = {index: given[net] for index, net in enumerate(flops) if net in given}
    return Machine(
        replace(circuit, outputs=shown, initial=initial),
        [logic.name(net) for net in flops],
        logic.wiring.released,
        {name: [next(probed) for _ in word] for name, word in hints.items()},
    )


def _usable_hints(logic: Logic, clock: int | None) -> dict[str, list[int]]:
    """Those that read no latch and not the clock, as wires that only happen to be so named may."""
    odd = {*logic.wiring.others, logic.nets.get(clock or FALSE)}
    words = {name: list(map(logic.literal, nets)) for name, nets in logic.wiring.hints.items()}
    return {n: word for n, word in words.items() if odd.isdisjoint(logic.reach(word, clocks=False))}


def _pins(logic: Logic, net: Bit, flop: Flop) -> Pins:
    set_to, data = [FALSE, FALSE], logic.literal(flop.data)
    for control, (_, _, loaded) in zip(logic.controls(flop), flop.overrides, strict=True):
        value = logic.literal(loaded)
        if value in (FALSE, TRUE):
            set_to[value] = logic.aig.or_(set_to[value], control)
        elif value == logic.literal(net):
            data = logic.aig.mux(control, value, data)
        else:
            raise Refusal("structure", f"{logic.describe(net)} is reset to a value that varies.")
    return Pins(data, *set_to)


def _check_clock(logic: Logic, clock: int | None) -> None:
    for net, flop in logic.flops.items():
        if logic.clock(flop) != clock:
            if clock is None:
                fault = "is a register, but the design has no clock"
            elif logic.clock(flop) == clock ^ 1:
                fault = "takes the falling edge of the clock; only the rising edge is allowed"
            else:
                fault = "runs on a gated, derived or second clock; use the clock with an enable"
            raise Refusal("structure", f"{logic.describe(net)} {fault}.")
    if clock is not None and logic.nets[clock] in logic.reach(logic.outputs, clocks=False):
        raise Refusal("structure", f"The clock `{logic.name(logic.nets[clock])}` is used as data.")


def _check_controls(logic: Logic, reset: Bit | None) -> None:
    """Data on an asynchronous pin can glitch, and its path is not timed as data."""
    users = {control: net for net, flop in logic.flops.items() for control in logic.controls(flop)}
    for control, net in users.items():
        if control != FALSE and reset is None:
            fault = "has an asynchronous set or reset, and the design has no asynchronous reset"
        elif others := logic.reach([control], clocks=False) - {reset, *logic.flops}:
            other = min(map(logic.name, others))
            fault = f"is set or reset asynchronously by `{other}`; only the reset may do that"
        else:
            continue
        raise Refusal("structure", f"{logic.describe(net)} {fault}.")
