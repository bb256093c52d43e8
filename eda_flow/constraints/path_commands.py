"""The SDC commands that make exceptions for paths."""

from collections.abc import Sequence
from dataclasses import replace

from evoharness.eda_flow.constraints.arguments import Arguments, Unsupported, whole_number
from evoharness.eda_flow.constraints.constraints import Edge, PathException, Point
from evoharness.eda_flow.constraints.state import HOLD_ONLY, Command, State

_EDGES: dict[str, Edge] = {"-": "", "-rise_": "rise", "-fall_": "fall"}
_PATHS = "-from= -rise_from= -fall_from= -to= -rise_to= -fall_to= -through= -comment="
_KINDS = ("clocks", "ports", "cells", "pins")


def _paths(state: State, given: Arguments) -> PathException | None:
    """None if a list is empty, which must never be taken for all paths."""
    sides: dict[str, tuple[list[Point], Edge]] = {}
    for side in ("from", "to"):
        for prefix, edge in _EDGES.items():
            for text in given.all(prefix + side):
                if side in sides:
                    raise Unsupported(f"it has more than one -{side}")
                sides[side] = state.points(text, *_KINDS), edge
                if edge and any(point.kind != "clock" for point in sides[side][0]):
                    raise Unsupported(f"{prefix}{side} is supported for clocks only")
    for text in given.all("-through"):
        points = state.points(text, *_KINDS[1:])
        starts = all(p.kind == "output" or _is_port(state, p, "from") for p in points)
        ends = all(p.kind in ("data", "control") or _is_port(state, p, "to") for p in points)
        if not (starts or ends) or (side := "from" if starts else "to") in sides:
            raise Unsupported(
                "-through is supported only in place of -from or -to, on a port or a register's "
                "pin, since synthesis keeps nothing between those"
            )
        sides[side] = points, ""
    if not sides:
        raise Unsupported("it needs -from, -to or -through")
    if not all(points for points, _ in sides.values()):
        return None
    (first, start_edge), (last, end_edge) = (sides.get(s, ([], "")) for s in ("from", "to"))
    found = _valid(state, first, "from"), _valid(state, last, "to")
    return PathException(*found, start_edge=start_edge, end_edge=end_edge)


def _is_port(state: State, point: Point, side: str) -> bool:
    design = state.objects.design
    return point.kind == "port" and point.name in (design.inputs, design.outputs)[side == "to"]


def _valid(state: State, points: list[Point], side: str) -> tuple[Point, ...]:
    """Those at which a path can start, or end. A register's clock or output is the register."""
    pins = ("clock_pin", "output") if side == "from" else ("data", "control")
    valid = [
        p for p in points if p.kind in ("clock", "register", *pins) or _is_port(state, p, side)
    ]
    verb = "starts" if side == "from" else "ends"
    if wrong := [point for point in points if point.kind == "other" or not valid]:
        raise Unsupported(f"no path {verb} at `{wrong[0].name}`")
    if len(valid) < len(points):
        state.note(f"no path {verb} at some of its objects")
    if side == "from":
        valid = [Point("register", point.name) if point.is_register else point for point in valid]
    return tuple(sorted(set(valid)))


def _add(state: State, given: Arguments, exception: PathException) -> None:
    """It replaces an earlier one of its kind on the same paths."""
    if "-setup" in given and "-hold" in given and exception.multiplier is not None:
        raise Unsupported("give -setup and -hold a command each")
    if ("-setup" in given) != ("-hold" in given):
        exception = replace(exception, check="hold" if "-hold" in given else "setup")
    if exception.check == "hold":
        state.note(HOLD_ONLY)

    def identity(e: PathException) -> object:
        return e.starts, e.ends, e.start_edge, e.end_edge, e.check, e.multiplier is None

    state.exceptions = [e for e in state.exceptions if identity(e) != identity(exception)]
    state.exceptions.append(exception)


def _set_false_path(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, f"{_PATHS} -setup -hold")
    if given.plain:
        raise Unsupported("its objects go after -from or -to")
    if paths := _paths(state, given):
        _add(state, given, paths)


def _set_multicycle_path(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, f"{_PATHS} -setup -hold -start -end")
    multiplier = whole_number(given.value(), 0 if "-hold" in given else 1)
    if paths := _paths(state, given):
        paths = replace(paths, multiplier=multiplier, check="setup")
        if "-start" in given or "-end" in given:
            paths = replace(paths, counts="start" if "-start" in given else "end")
        _add(state, given, paths)


def _set_max_delay(state: State, words: Sequence[str]) -> None:
    given = Arguments(words, f"{_PATHS} -datapath_only -ignore_clock_latency")
    given.value()
    if paths := _paths(state, given):
        state.max_delays[state.line] = paths


PATH_COMMANDS: dict[str, Command] = {
    "set_false_path": _set_false_path,
    "set_multicycle_path": _set_multicycle_path,
    "set_max_delay": _set_max_delay,
}
