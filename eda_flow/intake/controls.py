"""Finds a design's clock and reset by what they do to its registers."""

import re

from evoharness.eda_flow.design import Design, Reset
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.gate.structure import Logic, build_machine, step_in_reset
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.errors import UsageError

_CLOCK_NAME = re.compile(r"(?i)clk|clock")
_RESET_NAME = re.compile(r"(?i)(?<!fi|bu|wo)rst|(?<!p)reset|^n?res(_?n)?$")
_RESET_CYCLES = 4


def find_clock(logic: Logic) -> str | None:
    """A port that clocks every register. What else may be wrong with it is the gate's to say."""
    ports = _one_bit_inputs(logic)
    if not logic.flops:
        unused = ports.keys() - logic.reach(logic.outputs)
        return min((ports[net] for net in unused if _CLOCK_NAME.search(ports[net])), default=None)
    clocks = {logic.clock(flop) & ~1 for flop in logic.flops.values()}
    direct = sorted({ports[net] for net in ports if logic.literal(net) in clocks})
    if len(direct) > 1:
        raise UsageError(f"Several clocks are not supported: {', '.join(direct)}.")
    if not direct:
        register = logic.describe(next(iter(logic.flops)))
        raise UsageError(f"A gated or derived clock is not supported, and {register} runs on one.")
    return direct[0]


def find_reset(design: Design, logic: Logic, named: str | None) -> Reset | None:
    """A synchronous reset is like any other input, so there the port's name must agree."""
    ports = {net: name for net, name in _one_bit_inputs(logic).items() if name != design.clock}
    controls = [control for flop in logic.flops.values() for control in logic.controls(flop)]
    # A port behind a register that drives such a pin is the reset only if it is alone there.
    direct = {logic.nets.get(variable) for variable in logic.aig.support(controls)} & ports.keys()
    behind = logic.reach(controls, clocks=False) & ports.keys()
    driving = behind if len(behind) == 1 else direct
    asynchronous = sorted(name for net, name in ports.items() if net in driving)
    if len(asynchronous) > 1:
        raise UsageError(
            f"Several asynchronous sets or resets are not supported: {', '.join(asynchronous)}."
        )
    if named and named not in (asynchronous or ports.values()):
        kind = f"the asynchronous reset is {asynchronous[0]}" if asynchronous else "no such input"
        raise UsageError(f"{named} cannot be the reset: {kind}.")
    likely = [name for name in ports.values() if _RESET_NAME.search(name)]
    guesses = [
        Reset(name=name, active_low=active_low, asynchronous=bool(asynchronous))
        for name in asynchronous or ([named] if named else likely)
        for active_low in (False, True)
    ]
    forced = {reset: _forced_registers(design, reset, logic) for reset in guesses}
    if any(forced.values()):
        return max(forced, key=forced.__getitem__)
    if named:
        raise UsageError(f"{named} cannot be the reset: it gives no register a fixed value.")
    return None


def _forced_registers(design: Design, reset: Reset, logic: Logic) -> int:
    circuit = build_machine(design.model_copy(update={"reset": reset}), logic).circuit
    aig = Aig()
    state = aig.variables(len(circuit.next_state))
    for _ in range(_RESET_CYCLES):
        state = step_in_reset(aig, circuit, state)
    return sum(literal in (FALSE, TRUE) for literal in state)


def _one_bit_inputs(logic: Logic) -> dict[Bit, str]:
    inputs = [port for port in logic.wiring.ports if port.direction == "input"]
    return {port.bits[0]: port.name for port in inputs if port.width == 1}
