"""The SDC commands that define clocks and describe them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from evoharness.eda_flow.constraints.arguments import (
    Arguments,
    Unsupported,
    items,
    number,
    whole_number,
)
from evoharness.eda_flow.constraints.constraints import Clock, Derivation, Point
from evoharness.eda_flow.constraints.state import HOLD_ONLY, Command, State

_GROUP_KINDS = "-asynchronous -logically_exclusive -physically_exclusive -exclusive"


def _create_clock(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, "-period= -name= -waveform= -add -comment=")
    period = number(given.get("-period", "no period"))
    edges = [number(edge) for edge in items(given.get("-waveform"))] or [0.0, period / 2]
    if period <= 0:
        raise Unsupported("the period must be above 0")
    if len(edges) != 2 or not 0 < edges[1] - edges[0] < period:
        raise Unsupported("the waveform must be one rise and then one fall, within a period")
    _define(state, given, Clock("", state.ns(period), state.ns(edges[0]), state.ns(edges[1])))


def _create_generated_clock(state: State, words: Sequence[str]) -> None:
    shapes = "-divide_by= -multiply_by= -edges= -duty_cycle= -invert -combinational"
    given = Arguments(words, f"-name= -source= -master_clock= -add -comment= {shapes}")
    sources = state.points(given.get("-source"), "ports", "pins")
    if len(sources) != 1 or not given.plain:
        raise Unsupported("it needs one -source, and the pin or port that the clock is on")
    master = _master(state, sources[0], given.get("-master_clock"))
    period, rise, fall = master.period_ns, master.rise_ns, master.fall_ns
    if "-multiply_by" in given:
        factor = whole_number(given.get("-multiply_by"), 1)
        options = f"-multiply_by {factor}"
        period, rise, fall = period / factor, rise / factor, fall / factor
        if "-duty_cycle" in given:
            duty = number(given.get("-duty_cycle"))
            options, fall = f"{options} -duty_cycle {duty:g}", rise + period * duty / 100
    else:
        divisor = whole_number(given.get("-divide_by", "1"), 1)
        options, edges = f"-divide_by {divisor}", [1, 1 + divisor, 1 + 2 * divisor]
        if "-edges" in given:
            edges = [whole_number(edge, 1) for edge in items(given.get("-edges"))]
            options = f"-edges {{{' '.join(map(str, edges))}}}"
        if len(edges) != 3 or sorted(set(edges)) != edges or "-duty_cycle" in given:
            raise Unsupported("it takes three rising -edges, and -duty_cycle only to multiply")
        rise, fall, again = ((fall, rise)[n % 2] + (n - 1) // 2 * period for n in edges)
        period = again - rise
    if "-invert" in given:
        options, rise, fall = f"{options} -invert", fall, rise + period
    derivation = Derivation(sources[0], master.name, options)
    _define(state, given, Clock("", period, rise, fall, derivation=derivation))


def _master(state: State, source: Point, named: str) -> Clock:
    """No clock is followed to a macro's pin, which has the SDC's only one unless it is named."""
    design, clocks = state.objects.design, state.clocks.values()
    if source.kind == "clock_pin":
        source = Point("port", design.registers[source.name] or "")
    found = [clock.name for clock in clocks if source[:2] in [at[:2] for at in clock.sources]]
    if not found and source in design.macro_pins:
        found = [clock.name for clock in clocks if clock.sources and not clock.derivation]
    names = state.clock_names(named) if named else found
    if len(names) != 1:
        raise Unsupported(f"`{source.name}` does not have exactly one clock; give -master_clock")
    return state.clocks[names[0]]


def _define(state: State, given: Arguments, clock: Clock) -> None:
    sources = state.points(" ".join(given.plain), "ports", "pins") if given.plain else []
    if given.plain and not sources:
        return
    if wrong := [point for point in sources if point.kind not in ("port", "output")]:
        raise Unsupported(f"`{wrong[0].name}` is no port, and no output of a register or macro")
    name = given.get("-name", sources[0].name if sources else "")
    if not re.fullmatch(r"\w[\w./:\[\]-]*", name, re.ASCII):
        raise Unsupported(f"the clock needs a plain -name, and not `{name}`")
    for other in list(state.clocks.values()):
        if other.name != name and set(sources) & set(other.sources) and "-add" not in given:
            state.note(f"it replaces the clock {other.name}")
            del state.clocks[other.name]
    state.clocks[name] = replace(clock, name=name, sources=tuple(sources))


def _set_clock_uncertainty(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, "-setup -hold -from= -to=")
    if "-from" in given or "-to" in given:
        if "-from" not in given or "-to" not in given:
            raise Unsupported("-from and -to go together")
        value, launches = given.value(), state.clock_names(given.get("-from"))
        captures = state.clock_names(given.get("-to"))
    else:
        (value, clocks), launches = given.value_and_objects(), [""]
        captures = state.clock_names(clocks)
    if given.chosen("-setup", "-hold") == ["hold"]:
        state.note(HOLD_ONLY)
        return
    state.uncertainties_ns |= {(a, b): state.ns(value) for a in launches for b in captures}


def _set_clock_latency(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, "-source -min -max")
    value, clocks = given.value_and_objects()
    for name in state.clock_names(clocks):
        if "max" in given.chosen("-min", "-max"):
            state.latencies_ns[name, "-source" in given] = state.ns(value)
        else:
            state.note(HOLD_ONLY)


def _set_clock_transition(state: State, words: Sequence[str]) -> None:
    """Registers take the rising edge."""
    given = Arguments(words, "-min -max -rise -fall")
    value, clocks = given.value_and_objects()
    for name in state.clock_names(clocks):
        if "max" not in given.chosen("-min", "-max"):
            state.note(HOLD_ONLY)
        elif "rise" not in given.chosen("-rise", "-fall"):
            state.note("ignored, since the registers that are timed take the rising edge")
        else:
            state.transitions_ns[name] = state.ns(value)


def _set_clock_groups(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, f"-name= -group= -comment= {_GROUP_KINDS}")
    if given.plain or "-group" not in given:
        raise Unsupported("it takes one -group or more")
    groups = (state.clock_names(group) for group in given.all("-group"))
    state.clock_groups.append([[Point("clock", name) for name in group] for group in groups])


CLOCK_COMMANDS: dict[str, Command] = {
    "create_clock": _create_clock,
    "create_generated_clock": _create_generated_clock,
    "set_clock_uncertainty": _set_clock_uncertainty,
    "set_clock_latency": _set_clock_latency,
    "set_clock_transition": _set_clock_transition,
    "set_clock_groups": _set_clock_groups,
}
