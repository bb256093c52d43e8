"""Reads an SDC. Each of its commands is honoured, named as changing no figure, or refused."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from evoharness.eda_flow.constraints.arguments import Unsupported, completed
from evoharness.eda_flow.constraints.clock_commands import CLOCK_COMMANDS
from evoharness.eda_flow.constraints.constraints import (
    Clock,
    Constraints,
    PathException,
    Point,
    PortDelay,
    Uncertainty,
)
from evoharness.eda_flow.constraints.objects import DesignNames, Objects
from evoharness.eda_flow.constraints.other_commands import OTHER_COMMANDS
from evoharness.eda_flow.constraints.path_commands import PATH_COMMANDS
from evoharness.eda_flow.constraints.paths import all_spans
from evoharness.eda_flow.constraints.port_commands import PORT_COMMANDS
from evoharness.eda_flow.constraints.queries import QUERIES
from evoharness.eda_flow.constraints.state import State
from evoharness.eda_flow.constraints.tcl import Call, evaluate
from evoharness.eda_flow.constraints.times import Times
from evoharness.errors import UsageError

_COMMANDS = QUERIES | CLOCK_COMMANDS | PORT_COMMANDS | PATH_COMMANDS | OTHER_COMMANDS
_ADVICE = {
    "source": "an SDC can read no file, so put that one's text here",
    "read_sdc": "an SDC can read no file, so put that one's text here",
    "set_dont_use": "list those cells under dont_use in design.yaml",
    "set_case_analysis": "it is not supported; tie the signal in the source",
}
_MOST_LISTED = 6


class OtherClock(UsageError):
    """The SDC does not define the design's clock."""

    def __init__(self, message: str, ports: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.ports = ports
        """Those on which it does create one."""


def read_sdc(text: str, design: DesignNames, times: Times) -> Constraints:
    """Raises one `UsageError` for all that is refused."""
    objects = Objects(design)
    state = State(objects, times)

    def answer(calls: list[Call]) -> list[Sequence[str]]:
        nonlocal state
        state = State(objects, times)
        return [_carry_out(state, call) for call in calls]

    evaluate(text, answer)
    _raise_faults(state)
    constraints = _gathered(state, times)
    _check_max_delays(state, constraints)
    _raise_faults(state)
    return replace(constraints, notes=tuple(_notes(state, constraints)))


def _carry_out(state: State, call: Call) -> Sequence[str]:
    word, *arguments = call.words
    name = completed(word, _COMMANDS) if "_" in word else None
    state.line, state.command = call.line, "Tcl" if call.is_error else name or word
    try:
        if call.is_error:
            raise Unsupported(word)
        if name is None:
            raise Unsupported(_ADVICE.get(word, "this command is not supported"))
        return _COMMANDS[name](state, arguments) or ()
    except Unsupported as error:
        state.refuse(str(error))
        return ()


def _raise_faults(state: State) -> None:
    """What goes wrong after the first fault of a line mostly follows from it."""
    first = dict(reversed([fault for fault in state.faults if fault[0]]))
    lines = [f"  line {line}: {fault}" for line, fault in sorted(first.items())]
    lines += [f"  {fault}" for line, fault in state.faults if not line][:_MOST_LISTED]
    if lines:
        raise UsageError("\n".join(["The SDC cannot be honoured:", *lines]))


def _gathered(state: State, times: Times) -> Constraints:
    design, clocks = state.objects.design, _clocks(state)
    if state.times.ns_per_unit < 1 and clocks[0].period_ns < times.clock_to_output_ns:
        raise UsageError(
            f"The SDC's times are in units of {state.times.ns_per_unit:g} ns, so the period of "
            f"{clocks[0].name} is less than a register's delay. If they are meant as nanoseconds, "
            "start the file with `set_units -time ns`."
        )
    clocked = {point.name for clock in clocks for point in clock.sources if point.kind == "port"}
    inputs, outputs = (
        {bit: _delays(state, (side, bit), clocks, times) for bit in bits if bit not in clocked}
        for side, bits in (("input", design.inputs), ("output", design.outputs))
    )
    loads_ff = dict.fromkeys((bit for bit, _ in state.loads_ff), 0.0)
    for (bit, _), load_ff in state.loads_ff.items():
        loads_ff[bit] += load_ff
    return Constraints(
        times,
        clocks,
        inputs,
        outputs,
        (*state.exceptions, *_between_groups(state)),
        tuple(Uncertainty(*pair, ns) for pair, ns in state.uncertainties_ns.items()),
        {bit: driver for bit, driver in state.drivers.items() if bit not in clocked},
        loads_ff,
        state.transitions_ns.get(clocks[0].name),
        state.derate,
        from_sdc=True,
        has_period=bool(state.clocks),
    )


def _clocks(state: State) -> tuple[Clock, ...]:
    port = state.objects.design.clock
    if not state.clocks:
        return Constraints.default(state.times, port).clocks
    own = [c for c in state.clocks.values() if Point("port", port or "") in c.sources]
    if port is None:
        own = [clock for clock in state.clocks.values() if not clock.sources][:1]
    if len(own) != 1:
        place = f"on the design's clock port {port}" if port else "with no port"
        primary = (clock for clock in state.clocks.values() if not clock.derivation)
        ports = [point.name for clock in primary for point in clock.sources if point.kind == "port"]
        raise OtherClock(f"The SDC must create one clock {place}, and it has {len(own)}.", ports)
    clocks: dict[str, Clock] = {}
    for clock in dict.fromkeys([*own, *state.clocks.values()]):
        if clock.derivation is None:
            clock = _beside(clock, own[0])
        elif master := clocks.get(clock.derivation.master):
            clock = replace(clock, related=master.related)
        else:
            raise UsageError(f"The SDC replaces the master of the clock {clock.name}.")
        latency_ns = sum(state.latencies_ns.get((clock.name, part), 0.0) for part in (False, True))
        clocks[clock.name] = replace(clock, latency_ns=latency_ns)
    return tuple(clocks.values())


def _beside(clock: Clock, main: Clock) -> Clock:
    """It is related if one period is a multiple of the other, as nearly as 10 is of 3.333."""
    ratio = clock.period_ns / main.period_ns
    exact = round(ratio) if ratio >= 1 else 1 / round(1 / ratio)
    if not math.isclose(ratio, exact, rel_tol=1e-3):
        return replace(clock, related=False)
    rise_ns, fall_ns = (ns * exact / ratio for ns in (clock.rise_ns, clock.fall_ns))
    return replace(clock, period_ns=exact * main.period_ns, rise_ns=rise_ns, fall_ns=fall_ns)


def _delays(
    state: State, port: tuple[str, str], clocks: Sequence[Clock], times: Times
) -> tuple[PortDelay, ...]:
    """A port with none gets the default, or else logic could hide there."""
    given, bit, found = state.delays_ns[port], port[1], []
    for clock, falling in dict.fromkeys(key[:2] for key in given if key[2] == "max"):
        rise, fall = (given.get((clock, falling, "max", change)) for change in ("rise", "fall"))
        least = [ns for key, ns in given.items() if key[:3] == (clock, falling, "min")]
        if clock and clock not in state.clocks:
            state.faults.append((0, f"`{bit}` has a delay on {clock}, which is replaced later"))
        elif rise is None or rise != fall:
            state.faults.append((0, f"`{bit}` must have one delay for both -rise and -fall"))
        else:
            found.append(
                PortDelay(clock or clocks[0].name, falling, rise, min(least, default=None))
            )
    return tuple(found) or (PortDelay(clocks[0].name, False, times.io_delay_ns, times.io_delay_ns),)


def _between_groups(state: State) -> Iterator[PathException]:
    """One group alone is apart from all other clocks."""
    for groups in state.clock_groups:
        others = [Point("clock", name) for name in state.clocks]
        if len(groups) == 1:
            groups = [*groups, [clock for clock in others if clock not in groups[0]]]
        for starts, ends in itertools.permutations(filter(None, groups), 2):
            yield PathException(tuple(starts), tuple(ends))


def _check_max_delays(state: State, constraints: Constraints) -> None:
    """One covers a path that counts if a multicycle path in its place would show."""
    if state.faults:
        return
    false_paths = [e for e in constraints.exceptions if e.multiplier is None]
    for line, paths in state.max_delays.items():
        state.line, state.command = line, "set_max_delay"
        plain, longer = (
            all_spans(replace(constraints, exceptions=(*false_paths, replace(paths, multiplier=n))))
            for n in (1, 1000)
        )
        if plain != longer:
            state.refuse("a fixed limit does not follow the clock, so it gives no fmax")
        else:
            state.note("ignored, since none of its paths count")


def _notes(state: State, constraints: Constraints) -> Iterator[str]:
    for (command, reason), lines in state.notes.items():
        place = f"line{'s' * (len(set(lines)) > 1)} {_listed(map(str, lines))}"
        yield f"SDC {place}, {command}: {reason}."
    if not state.clocks:
        yield "The SDC creates no clock."
    for clock in constraints.clocks:
        if not clock.related:
            yield (
                f"No path of the clock {clock.name} counts: it is neither a whole multiple nor a "
                f"fraction of {constraints.clock.name}."
            )
    sides = (("input", constraints.inputs), ("output", constraints.outputs))
    limits = {(side, bit): state.delays_ns[side, bit] for side, bits in sides for bit in bits}
    if bare := [bit for (_, bit), given in limits.items() if all(k[2] != "max" for k in given)]:
        ports = _listed(bit.partition("[")[0] for bit in bare)
        yield f"The SDC gives no delay to {ports}, so the technology's default applies."


def _listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = len(unique) - _MOST_LISTED
    return ", ".join(unique[:_MOST_LISTED]) + f" and {more} more" * (more > 0)
