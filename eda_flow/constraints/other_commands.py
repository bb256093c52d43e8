"""The SDC commands for the whole design, and those that cannot change its fmax."""

import re
from collections.abc import Sequence
from dataclasses import replace

from evoharness.eda_flow.constraints.arguments import Arguments, Unsupported
from evoharness.eda_flow.constraints.state import HOLD_ONLY, Command, State

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}
_NO_EFFECT = {
    HOLD_ONLY: "set_min_delay set_fix_hold",
    "the flow does not check design rules": (
        "set_max_fanout set_max_transition set_max_capacitance set_min_capacitance "
        "set_min_pulse_width set_fanout_load"
    ),
    "the flow aims only at speed": (
        "set_max_area set_max_dynamic_power set_max_leakage_power set_critical_range group_path"
    ),
    "wires are estimated from the placement": (
        "set_wire_load_mode set_wire_load_model set_wire_load_selection_group"
    ),
    "the Liberty files decide the corner": "set_operating_conditions",
    "the built-in flow's clock is ideal": (
        "set_propagated_clock derive_clock_uncertainty set_clock_gating_check"
    ),
}


def _set_units(state: State, words: Sequence[str]) -> None:
    others = "-resistance= -voltage= -current= -power= -distance="
    given = Arguments(words, f"-time= -capacitance= {others}")
    if "-time" in given:
        state.times = replace(state.times, ns_per_unit=_unit(given.get("-time"), "s", 1e-9))
    if "-capacitance" in given:
        state.times = replace(state.times, ff_per_unit=_unit(given.get("-capacitance"), "f", 1e-15))


def _unit(text: str, base: str, wanted: float) -> float:
    found = re.fullmatch(rf"(\d+\.?\d*)? *([fpnum]?){base}", text.lower())
    if found is None or not float(found[1] or 1):
        raise Unsupported(f"`{text}` is not a known unit")
    return float(f"{float(found[1] or 1) * _PREFIXES[found[2]] / wanted:g}")


def _set_timing_derate(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, "-early -late -cell_delay -net_delay -data -clock")
    value = given.value()
    if value <= 0:
        raise Unsupported("the factor must be above 0")
    if given.chosen("-early", "-late") == ["early"] or given.chosen("-data", "-clock") == ["clock"]:
        state.note("ignored, since the clock is ideal and hold is not checked")
    elif given.chosen("-cell_delay", "-net_delay") == ["net_delay"]:
        state.note("ignored, since a wire is timed as a load on its driver")
    else:
        state.derate = value


def _ideal(state: State, words: Sequence[str]) -> None:
    design, plain = state.objects.design, Arguments(words, "-no_propagate").plain
    trees = {design.clock, design.reset, *state.clocks}
    trees.update(point.name for clock in state.clocks.values() for point in clock.sources)
    if others := {p.name for p in state.points(" ".join(plain), "clocks", "ports")} - trees:
        raise Unsupported(f"`{min(others)}` is neither a clock nor the reset")
    state.note("ignored, since the flow builds no tree for a clock or for an asynchronous reset")


def _set_hierarchy_separator(_: State, words: Sequence[str]) -> None:
    if list(words) != ["/"]:
        raise Unsupported("only / is supported")


def _noted(reason: str) -> Command:
    return lambda state, _: state.note(
        reason if reason == HOLD_ONLY else f"ignored, since {reason}"
    )


OTHER_COMMANDS: dict[str, Command] = {
    "set_units": _set_units,
    "set_timing_derate": _set_timing_derate,
    "set_hierarchy_separator": _set_hierarchy_separator,
    **dict.fromkeys(("set_ideal_network", "set_dont_touch_network"), _ideal),
    **{name: _noted(reason) for reason, names in _NO_EFFECT.items() for name in names.split()},
}
