"""The SDC commands that return objects."""

from collections.abc import Sequence
from functools import partial

from evoharness.eda_flow.constraints.arguments import Arguments, Unsupported, items
from evoharness.eda_flow.constraints.constraints import Kind, Point
from evoharness.eda_flow.constraints.objects import PINS, instance_name, matcher, pins_of
from evoharness.eda_flow.constraints.state import Command, State

_FLAGS = ("-hierarchical", "-regexp", "-nocase")
_PIN_OPTIONS: dict[str, Kind] = {
    "-clock_pins": "clock_pin",
    "-output_pins": "output",
    "-data_pins": "data",
    "-async_pins": "control",
}


def _get(kind: str, state: State, words: Sequence[str]) -> list[str]:
    more = "-include_generated_clocks" * (kind == "clocks")
    given = Arguments(words, f"{' '.join(_FLAGS)} -quiet -filter= -of_objects= {more}")
    objects, flags = state.objects, [flag for flag in _FLAGS if flag in given]

    def unmatched(pattern: str) -> None:
        """A script that says `-quiet` expects it."""
        report = state.note if "-quiet" in given else state.refuse
        report(f"`{pattern}` matches no {'register' if kind == 'cells' else kind[:-1]}")

    if "-of_objects" in given:
        points = _of_objects(kind, state, given.get("-of_objects"))
    else:
        patterns = " ".join(given.plain) if given.plain else "*/*" if kind == "pins" else "*"
        points = objects.in_list(patterns, [kind], state.clocks, unmatched, flags)
    if "-include_generated_clocks" in given:
        for point in points:
            clocks = state.clocks.values()
            made = (c for c in clocks if c.derivation and c.derivation.master == point.name)
            points += (Point("clock", clock.name) for clock in made)
    if "-filter" in given and points:
        points = objects.filtered(points, given.get("-filter"))
        if not points:
            unmatched(given.get("-filter"))
    return objects.handles(points)


def _of_objects(kind: str, state: State, text: str) -> list[Point]:
    if kind == "clocks":
        return [Point("clock", name) for name in state.clock_names(text)]
    points = state.points(text, "cells", "pins")
    if kind == "ports" or not all(point.is_register for point in points):
        raise Unsupported("-of_objects takes only registers, their pins and clocks' sources")
    registers = [Point("register", point.name) for point in points]
    return registers if kind == "cells" else pins_of(registers, matcher("*"))


def _all_inputs(state: State, words: Sequence[str]) -> list[str]:
    given = Arguments(words, "-no_clocks -exclude_clock_ports")
    clocked = {point for clock in state.clocks.values() for point in clock.sources}
    left_out = clocked if "-no_clocks" in given or "-exclude_clock_ports" in given else set()
    ports = (Point("port", bit) for bit in state.objects.design.inputs)
    return state.objects.handles(port for port in ports if port not in left_out)


def _all_outputs(state: State, words: Sequence[str]) -> list[str]:
    Arguments(words, "")
    return state.objects.handles(Point("port", bit) for bit in state.objects.design.outputs)


def _all_clocks(state: State, words: Sequence[str]) -> list[str]:
    Arguments(words, "")
    return state.objects.handles(Point("clock", name) for name in state.clocks)


def _all_registers(state: State, words: Sequence[str]) -> list[str]:
    given = Arguments(words, f"-cells -edge_triggered {' '.join(_PIN_OPTIONS)}")
    names = state.objects.design.registers
    kinds = [kind for option, kind in _PIN_OPTIONS.items() if option in given]
    pins = [Point(kind, name, PINS[kind][0]) for kind in kinds for name in names]
    return state.objects.handles(pins or (Point("register", name) for name in names))


def _remove_from_collection(state: State, words: Sequence[str]) -> list[str]:
    given = Arguments(words, "-intersect")
    if len(given.plain) != 2:
        raise Unsupported("it takes two collections")
    kinds = ("ports", "cells", "pins", "clocks")
    first, second = (state.points(text, *kinds) if text else [] for text in given.plain)
    if first and all(point.kind == "clock" for point in first):
        second = [Point("clock", name) for name in state.clock_names(given.plain[1])]
    listed = set(second)
    return state.objects.handles(p for p in first if (p in listed) == ("-intersect" in given))


def _filter_collection(state: State, words: Sequence[str]) -> list[str]:
    given = Arguments(words, "")
    if len(given.plain) != 2:
        raise Unsupported("it takes a collection and a filter")
    points = state.points(given.plain[0], "ports", "cells")
    return state.objects.handles(state.objects.filtered(points, given.plain[1]))


def _get_name(state: State, words: Sequence[str]) -> list[str]:
    points = filter(None, map(state.objects.behind, items(" ".join(words))))
    return [
        instance_name(point.name) + f"/{point.pin}" * bool(point.pin)
        if point.is_register
        else point.name
        for point in points
    ]


def _get_property(state: State, words: Sequence[str]) -> list[str]:
    """Tools differ in whether the object comes first."""
    plain = Arguments(words, "-quiet").plain
    points = list(filter(None, map(state.objects.behind, plain)))
    keys = [word.lower() for word in plain if word and not state.objects.behind(word)]
    if keys in (["name"], ["full_name"]):
        return _get_name(state, plain)
    if keys == ["period"] and len(points) == 1 and points[0].name in state.clocks:
        return [repr(state.clocks[points[0].name].period_ns / state.times.ns_per_unit)]
    raise Unsupported("only an object's name and a clock's period are known")


def _other(state: State, words: Sequence[str]) -> list[str]:
    """A net, a design or a library's cell. A command that needs to know more refuses it."""
    names = [item for word in words if not word.startswith("-") for item in items(word)]
    return state.objects.handles(Point("other", name) for name in names or ["*"])


def _current_design(state: State, words: Sequence[str]) -> list[str]:
    top = state.objects.design.top
    if words and words[0] != top and not state.objects.behind(words[0]):
        raise Unsupported(f"the top module is {top}, and not {words[0]}")
    return _other(state, [top])


QUERIES: dict[str, Command] = {
    **{f"get_{kind}": partial(_get, kind) for kind in ("ports", "cells", "pins", "clocks")},
    **dict.fromkeys(
        ("get_nets", "get_designs", "get_libs", "get_lib_cells", "get_lib_pins"), _other
    ),
    **dict.fromkeys(("get_object_name", "get_full_name", "get_name"), _get_name),
    **dict.fromkeys(("get_property", "get_attribute"), _get_property),
    "all_inputs": _all_inputs,
    "all_outputs": _all_outputs,
    "all_clocks": _all_clocks,
    "all_registers": _all_registers,
    "remove_from_collection": _remove_from_collection,
    "filter_collection": _filter_collection,
    "current_design": _current_design,
}
