"""The SDC commands that say what is outside the ports."""

from collections.abc import Sequence
from functools import partial

from evoharness.eda_flow.constraints.arguments import Arguments, Unsupported, number
from evoharness.eda_flow.constraints.constraints import Driver
from evoharness.eda_flow.constraints.state import HOLD_ONLY, Command, State


def _set_delay(direction: str, state: State, words: Sequence[str]) -> None:
    """With no -clock, it is on the design's, whose name is left empty until that is known."""
    given = Arguments(words, "-clock= -clock_fall -min -max -rise -fall -add_delay")
    value, ports = given.value_and_objects()
    clocks = state.clock_names(given.get("-clock")) if "-clock" in given else [""]
    bits, limits = state.port_bits(ports, direction), given.chosen("-min", "-max")
    if len(clocks) != 1:
        raise Unsupported("-clock takes one clock")
    if limits == ["min"]:
        state.note(HOLD_ONLY)
    cases = [(limit, change) for limit in limits for change in given.chosen("-rise", "-fall")]
    for bit in bits:
        delays = state.delays_ns[direction, bit]
        if "-add_delay" not in given:
            for key in [key for key in delays if key[2:] in cases]:
                del delays[key]
        for limit, change in cases:
            key, ns = (clocks[0], "-clock_fall" in given, limit, change), state.ns(value)
            delays[key] = (min if limit == "min" else max)(ns, delays.get(key, ns))


def _is_for_setup(state: State, given: Arguments) -> bool:
    if given.chosen("-min", "-max") == ["min"]:
        state.note(HOLD_ONLY)
        return False
    return True


def _set_load(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, "-min -max -pin_load -wire_load")
    value, ports = given.value_and_objects()
    bits = state.port_bits(ports, "output")
    for bit in bits if _is_for_setup(state, given) else ():
        state.loads_ff[bit, "-wire_load" in given] = value * state.times.ff_per_unit


def _set_input_transition(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, "-min -max")
    value, ports = given.value_and_objects()
    bits = state.port_bits(ports, "input")
    if _is_for_setup(state, given):
        state.drivers |= dict.fromkeys(bits, Driver(state.ns(value)))


def _set_driving_cell(state: State, words: Sequence[str]) -> None:
    edges = ("-input_transition_rise", "-input_transition_fall")
    known = f"-lib_cell= -library= -pin= -from_pin= -min -max -no_design_rule {'= '.join(edges)}="
    given = Arguments(words, known)
    named = state.objects.behind(given.get("-lib_cell"))
    cell = named.name.rpartition("/")[2] if named else given.get("-lib_cell")
    rise, fall = (number(given.get(edge, "0")) for edge in edges)
    if not cell or len(given.plain) != 1:
        raise Unsupported("it takes a -lib_cell and one list of ports")
    if rise != fall:
        raise Unsupported("different rising and falling transitions are not supported")
    bits = state.port_bits(given.plain[0], "input")
    if _is_for_setup(state, given):
        driver = Driver(state.ns(rise), cell, given.get("-pin"), given.get("-from_pin"))
        state.drivers |= dict.fromkeys(bits, driver)


def _set_drive(state: State, words: Sequence[str]) -> None:
    value, ports = Arguments(words, "-min -max -rise -fall").value_and_objects()
    if value:
        raise Unsupported("only a resistance of 0 is supported; use set_driving_cell")
    state.drivers |= dict.fromkeys(state.port_bits(ports, "input"), Driver(0.0))


PORT_COMMANDS: dict[str, Command] = {
    "set_input_delay": partial(_set_delay, "input"),
    "set_output_delay": partial(_set_delay, "output"),
    "set_load": _set_load,
    "set_input_transition": _set_input_transition,
    "set_driving_cell": _set_driving_cell,
    "set_drive": _set_drive,
}
