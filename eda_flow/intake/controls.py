"""Finds a design's clock and reset by what they do to its registers."""

from collections import Counter
from collections.abc import Mapping

from evoharness.declared import parse
from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Reset
from evoharness.eda_flow.frontend.cuts.clocks import CLOCK_NAME, Clocks
from evoharness.eda_flow.frontend.cuts.flat import Flat, flatten
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline, read_whole
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.verilog import RESET_NAME
from evoharness.eda_flow.gate.lowering import lower_as_written
from evoharness.eda_flow.gate.structure import Logic, build_machine, step_in_reset
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.errors import UsageError

_RESET_CYCLES = 4


def find_contract(
    fields: Mapping[str, object], latency: int, clock: str | None, reset: str | None, cache: Cache
) -> Design:
    """`clock` and `reset` are what the user has named. A design with cuts gets no latency."""
    bare = parse(Design, {**fields, "clock": None}, origin="init")
    flat = flatten(read_whole(bare, screen(bare.baseline, synthesis=True), cache), cache)
    clocks = Clocks(flat)
    clock = _find_clock(flat, clocks, clock)
    if not clock and latency:
        raise UsageError(f"{bare.top} has no clock, so no latency can be added. Omit --latency.")

    def contract(cycles: int) -> Design:
        groups = {"inputs": {"max": cycles}}
        design = parse(Design, {**fields, "clock": clock, "latency": groups}, origin="init")
        found = _find_reset(design, flat, clocks.resets(clock), reset, cache)
        return design.model_copy(update={"reset": found})

    design = contract(latency)
    return contract(0) if latency and elaborate_baseline(design, cache).cuts else design


def _find_clock(flat: Flat, clocks: Clocks, named: str | None) -> str | None:
    inputs = _one_bit_inputs(flat)
    if named:
        sources = {clocks.port_of(part.pins["CLK"][0], named) for part in clocks.clocked}
        if named not in inputs or (sources and named not in sources):
            raise UsageError(
                f"{named} cannot be the clock: no register of {flat.whole.top} runs on it."
            )
        return named
    if found := clocks.main():
        return found
    live, has_state = flat.live(), any(not part.is_logic for part in flat.parts)
    unused = [name for name, bit in inputs.items() if has_state or bit not in live]
    return min(filter(CLOCK_NAME.search, unused), default=None)


def _find_reset(
    design: Design, flat: Flat, asynchronous: Counter[str], named: str | None, cache: Cache
) -> Reset | None:
    """A synchronous reset is like any other input, so there the port's name must agree."""
    inputs = [name for name in _one_bit_inputs(flat) if name != design.clock]
    if named and named not in inputs:
        raise UsageError(f"{named} cannot be the reset: no such input.")
    names = [named] if named else [name for name, _ in asynchronous.most_common(1)]
    guesses = [
        Reset(name=name, active_low=active_low, asynchronous=name in asynchronous)
        for name in names or filter(RESET_NAME.search, inputs)
        for active_low in (False, True)
    ]
    if not guesses:
        return None
    # Only an asynchronous reset decides what is cut, and not by its polarity.
    first = design.model_copy(update={"reset": guesses[0]})
    logic = lower_as_written(elaborate_baseline(first, cache))
    forced = {reset: _forced_registers(design, reset, logic) for reset in guesses}
    if any(forced.values()):
        return max(forced, key=forced.__getitem__)
    if named and logic.flops:
        raise UsageError(f"{named} cannot be the reset: it gives no register a fixed value.")
    return None


def _forced_registers(design: Design, reset: Reset, logic: Logic) -> int:
    circuit = build_machine(design.model_copy(update={"reset": reset}), logic).circuit
    aig = Aig()
    state = aig.variables(len(circuit.next_state))
    for _ in range(_RESET_CYCLES):
        state = step_in_reset(aig, circuit, state)
    return sum(literal in (FALSE, TRUE) for literal in state)


def _one_bit_inputs(flat: Flat) -> dict[str, Bit]:
    inputs = flat.port_bits("input").items()
    return {name: bit for bit, name in inputs if len(flat.ports[name]["bits"]) == 1}
