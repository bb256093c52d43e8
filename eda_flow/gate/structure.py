"""Checks the form of a netlist, and turns it into a circuit that takes one step a cycle."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Bit, Port, bits_of
from evoharness.eda_flow.frontend.wiring import ONE, ZERO, Flop, Wiring
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.walks import CombinationalLoop, post_order
from evoharness.eda_flow.refusal import Refusal

MAX_GATES = 250_000
MAX_FLOPS = 20_000
UNDEFINED_INPUTS = 16
"""Every `'bx` and undriven net reads one of a circuit's last inputs, in turn."""
_LATCH = "a latch; assign it on every path through its block"


@dataclass(frozen=True)
class Machine:
    """The circuit's inputs: the data bits, reset held, reset pulsed, and the undefined values."""

    circuit: FrozenAig
    registers: list[str]
    initialised: list[int]
    """Which registers have an initial value in the source."""


def step_in_reset(aig: Aig, circuit: FrozenAig, state: list[int]) -> list[int]:
    """A machine's next state while its reset is held, under any data."""
    data = aig.variables(circuit.inputs - 2 - UNDEFINED_INPUTS)
    return aig.step(circuit, [*data, TRUE, FALSE, *aig.variables(UNDEFINED_INPUTS), *state])[1]


def data_ports(design: Design, ports: Sequence[Port]) -> list[Port]:
    controls = (design.clock, design.reset and design.reset.name)
    return [port for port in ports if port.direction == "input" and port.name not in controls]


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
        self.undefined = self.aig.variables(UNDEFINED_INPUTS)
        self._next_undefined = itertools.cycle(self.undefined)
        self._literals: dict[Bit, int] = {ZERO: FALSE, ONE: TRUE}
        self._literals |= {net: variable for variable, net in self.nets.items()}
        self._build_gates()
        self.outputs = [self.literal(net) for net in bits_of(wiring.ports, "output")]
        live = self.reach(self.outputs)
        self.flops = {net: flop for net, flop in wiring.flops.items() if net in live}
        for net, cell in wiring.others.items():
            if net in live:
                driver = _LATCH if "LATCH" in cell.kind else f"a {cell.kind}, which is not logic"
                raise Refusal("structure", f"{self.describe(net)} is driven by {driver}.")
        if len(self.flops) > MAX_FLOPS:
            raise Refusal("limits", f"The design has over {MAX_FLOPS:,} flip-flops.")

    def name(self, net: Bit) -> str:
        return net if isinstance(net, str) else self.wiring.names.get(net, f"${net}")

    def describe(self, net: Bit) -> str:
        """For the start of a message."""
        return "Some logic" if self.name(net).startswith("$") else self._describe(self.name(net))

    def literal(self, net: Bit) -> int:
        known = self._literals.get(net)
        return next(self._next_undefined) if known is None else known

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
        gates = {net: gate for net, gate in self.wiring.gates.items() if net not in self._literals}
        try:
            for net in post_order(gates, lambda net: filter(gates.__contains__, gates[net][1])):
                function, operands = gates[net]
                self._literals[net] = function(self.aig, *map(self.literal, operands))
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

    old = logic.aig
    data = [logic.literal(net) for p in data_ports(design, list(ports.values())) for net in p.bits]
    inputs = [*data, *logic.undefined, logic.literal(reset) if reset else old.variables(1)[0]]
    next_state, overrides = {}, []
    for net, flop in logic.flops.items():
        set_to, next_state[logic.literal(net)] = _split_overrides(logic, net, flop)
        overrides += set_to
    clocked = old.freeze(inputs, next_state, logic.outputs)
    forcing = old.freeze(inputs, dict.fromkeys(next_state, FALSE), overrides)

    aig = Aig()
    *data, held, pulsed = aig.variables(len(data) + 2)
    undefined, state = aig.variables(UNDEFINED_INPUTS), aig.variables(len(next_state))
    active_low = design.reset is not None and design.reset.active_low

    def values(in_reset: int, registers: list[int]) -> list[int]:
        return [*data, *undefined, in_reset ^ active_low, *registers]

    def forced(in_reset: int, seen: list[int], registers: list[int]) -> list[int]:
        to = aig.step(forcing, values(in_reset, seen))[0]
        return [
            aig.and_(aig.or_(register, to_one), to_zero ^ 1)
            for register, to_zero, to_one in zip(registers, to[::2], to[1::2], strict=True)
        ]

    # A reset may pass through a synchroniser or two before it reaches a register.
    now = state
    for _ in range(3):
        now = forced(aig.or_(held, pulsed), now, state)
    outputs, sampled = aig.step(clocked, values(held, now))
    after = dict(zip(state, forced(held, now, sampled), strict=True))
    circuit = aig.freeze([*data, held, pulsed, *undefined], after, outputs)
    return Machine(
        replace(circuit, undefined=UNDEFINED_INPUTS),
        [logic.name(net) for net in logic.flops],
        [index for index, net in enumerate(logic.flops) if net in logic.wiring.initialised],
    )


def _split_overrides(logic: Logic, net: Bit, flop: Flop) -> tuple[list[int], int]:
    """When the register is forced to 0 and to 1, and what it takes at an edge otherwise."""
    set_to, data = [FALSE, FALSE], logic.literal(flop.data)
    for control, (_, _, loaded) in zip(logic.controls(flop), flop.overrides, strict=True):
        value = logic.literal(loaded)
        if value in (FALSE, TRUE):
            set_to[value] = logic.aig.or_(set_to[value], control)
        elif value == logic.literal(net):
            data = logic.aig.mux(control, value, data)
        else:
            raise Refusal("structure", f"{logic.describe(net)} is reset to a value that varies.")
    return set_to, data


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
