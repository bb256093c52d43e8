"""Gives slow paths as lines of the user's source, each with a change that would cure it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.cuts.flat import Node, Part
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.frontend.sources.files import Line
from evoharness.eda_flow.frontend.sources.joined import baseline_source
from evoharness.eda_flow.rewrites.regions.slowness import Slowness, own_delay_ps

_MOST_PATHS = 5
_MOST_LINES = 6
_KINDS = {
    "product": r"mul|pow",
    "division": r"div|mod|divfloor|modfloor",
    "sum": r"add|sub|neg",
    "comparison": r"[lg][te]|eqx?|nex?|reduce_(or|and|bool)|logic_not",
    "read": r"memrd(_v2)?|bmux|shiftx",
    "shift": r"s?sh[lr]|shift",
    "choice": r"p?mux",
}


@dataclass(frozen=True)
class SlowLine:
    place: str
    """As `file:line`."""
    text: str


@dataclass(frozen=True)
class Advice:
    start: str
    end: str
    period_ns: float
    lines: list[SlowLine]
    """Those that take the most time, in the order of the path."""
    cure: str


class _Step(NamedTuple):
    kind: str
    line: SlowLine
    delay_ps: float
    part: Part


def advise(design: Design, paths: Iterable[tuple[str, str, float]], cache: Cache) -> list[Advice]:
    """Each path is its start, its end and its period, as the flow gave them for the baseline.

    Synthesis keeps few names, so the way between the two is the longest by a rough delay model.
    """
    slowness, lines = (
        Slowness(elaborate_baseline(design, cache), cache),
        baseline_source(design).lines,
    )
    periods: dict[tuple[str, str], float] = {}
    for start, end, period_ns in paths:
        periods.setdefault((slowness.word(start), slowness.word(end)), period_ns)
    found = []
    for (start, end), period_ns in list(periods.items())[:_MOST_PATHS]:
        steps = _steps(slowness, lines, start, end)
        found.append(
            Advice(start, end, period_ns, _slowest_lines(steps), _cure(slowness, start, end, steps))
        )
    return found


def slow_lines(slowness: Slowness, lines: Sequence[Line], start: str, end: str) -> list[SlowLine]:
    """Those that take the most time between two words. With no `start`, from anywhere."""
    return _slowest_lines(_steps(slowness, lines, start, end))


def _steps(slowness: Slowness, lines: Sequence[Line], start: str, end: str) -> list[_Step]:
    steps = []
    for node in _longest(slowness, start, end):
        [part, *_] = slowness.flat.parts_behind(node)
        numbers = re.findall(r"design\.v:([1-9]\d*)", part.attributes.get("src", ""))
        if numbers and (delay_ps := own_delay_ps(slowness.flat, node)):
            line = lines[int(numbers[-1]) - 1]
            kinds = (k for k, cells in _KINDS.items() if re.fullmatch(rf"\$({cells})", part.kind))
            text = SlowLine(line.place, " ".join(line.text.split())[:100])
            steps.append(_Step(next(kinds, "gate"), text, delay_ps, part))
    return steps


def _longest(slowness: Slowness, start: str, end: str) -> list[Node]:
    """The nodes after `start`, up to what `end` takes."""
    feeding = slowness.feeding(end)
    arrivals, sources = slowness.arrivals_ps(feeding), slowness.sources(start)
    after_start: dict[Node, float] = {}
    for node in arrivals:
        before = [after_start[n] for n in slowness.operands(node) if n in after_start]
        if before or node in sources or not start:
            after_start[node] = max(before, default=0) + own_delay_ps(slowness.flat, node)
    path, options = [], list[Node](feeding)
    while options := [node for node in options if node in after_start]:
        path.append(max(options, key=after_start.__getitem__))
        options = slowness.operands(path[-1])
    return [node for node in reversed(path) if slowness.flat.parts_behind(node)]


def _slowest_lines(steps: Sequence[_Step]) -> list[SlowLine]:
    delays = {line: sum(s.delay_ps for s in steps if s.line == line) for _, line, _, _ in steps}
    slowest = sorted(delays, key=lambda line: -delays[line])[:_MOST_LINES]
    return [line for line in delays if line in slowest]


def _cure(slowness: Slowness, start: str, end: str, steps: Sequence[_Step]) -> str:
    flat = slowness.flat
    at = {step.kind: step.line.place for step in sorted(steps, key=lambda step: step.delay_ps)}
    sums = [step for step in steps if step.kind == "sum"]
    from_port, to_port = (
        flat.ports.get(name, {}).get("direction") == direction and not slowness.is_register(name)
        for name, direction in ((start, "input"), (end, "output"))
    )
    if "division" in at:
        return f"Divide over several cycles at {at['division']}, or multiply by a reciprocal."
    if "product" in at:
        before = "its operands and " * (steps[0].kind != "product")
        return f"Register {before}the product at {at['product']}, or its partial products."
    if len(sums) > 1:
        places = " and ".join(dict.fromkeys(step.line.place for step in (sums[0], sums[-1])))
        return (
            f"Make the additions at {places} one sum, with no selection or cut in width between "
            "them, so that a carry ripples only once; or register the first."
        )
    if steps and steps[0].kind == "comparison" and not from_port:
        return (
            f"Keep the result of the comparison at {steps[0].line.place} in a register, and update "
            f"it wherever {start} is assigned, so that it is ready when the cycle begins."
        )
    if "read" in at:
        return f"Register the word selected at {at['read']}, or decode its index a cycle early."
    if sums and (later := [s for s in steps[steps.index(sums[0]) :] if s.kind == "comparison"]):
        return (
            f"The comparison at {later[-1].line.place} waits for the sum at {at['sum']}. Compare "
            "the operands instead, or the registered sum."
        )
    if sums and any(step.kind == "choice" for step in steps[: steps.index(sums[0])]):
        return (
            f"The operands of the sum at {at['sum']} are chosen late. Add first and choose after, "
            "or register them."
        )
    if from_port or to_port:
        return f"Register the port {start if from_port else end}, which shares its cycle."
    if sums:
        return (
            f"Split the sum at {at['sum']} into halves, with a register for the carry between them."
        )
    if "shift" in at:
        return f"Split the shift at {at['shift']} into a coarse and a fine stage."
    if "choice" in at:
        return (
            f"The choices around {at['choice']} are made one after another. Test the latest "
            "condition first, or make them one `case` on one-hot selects."
        )
    return (
        f"Put a register half way from {start} to {end}, or give {start} a copy for these readers."
    )
