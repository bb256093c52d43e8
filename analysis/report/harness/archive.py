"""The archive as a heat map, and the Pareto front of its elites."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from pymoo.util.nds.non_dominated_sorting import find_non_dominated

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import (
    Figure,
    axis,
    error_bars,
    figure,
    guide,
    plain,
    points,
)
from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.report.words import amount, counted


@dataclass(frozen=True)
class Cell:
    id: str
    title: str
    elites: list[Row]
    text: str
    """The first objective of its best elite."""
    heat: float


@dataclass(frozen=True)
class Grid:
    """The first descriptor runs down the side, and every mix of the others along the top."""

    cells: list[Cell]
    """Those that have elites, best first."""
    columns: list[list[str]]
    rows: list[tuple[list[str], list[Cell | None]]]


def grid(source: Source) -> Grid:
    objective, maximize = next(iter(source.objectives.items()))
    descriptors = source.run["descriptors"]
    elites: dict[tuple[int, ...], list[Row]] = {}
    for elite in source.elites:
        elites.setdefault(tuple(elite["cell"]), []).append(elite)
    values = {bins: found[0]["estimates"][objective]["mean"] for bins, found in elites.items()}
    heat = palette.heat_scale(values.values(), maximize)
    cells = {}
    for bins, value in values.items():
        labels = (f"{d['name']}: {d['labels'][i]}" for d, i in zip(descriptors, bins, strict=True))
        name, title = "-".join(map(str, ("cell", *bins))), ", ".join(labels) or "the one cell"
        cells[bins] = Cell(name, title, elites[bins], amount(value, objective), heat(value))
    rows, columns = _mixes(descriptors[:1]), _mixes(descriptors[1:])
    return Grid(
        list(cells.values()),
        list(columns.values()),
        [(labels, [cells.get(row + column) for column in columns]) for row, labels in rows.items()],
    )


def _mixes(descriptors: list[Row]) -> dict[tuple[int, ...], list[str]]:
    """Every mix of these descriptors' bins, with their labels."""
    mixes = product(*(enumerate(descriptor["labels"]) for descriptor in descriptors))
    return {tuple(index for index, _ in mix): [label for _, label in mix] for mix in mixes}


def harness_fronts(source: Source) -> dict[str, Figure]:
    """The first objective against each of the others."""
    first, *others = source.objectives
    return {name: _front(source, name, first) for name in others if source.elites}


def _front(source: Source, across: str, up: str) -> Figure:
    def means(elites: list[Row], name: str) -> list[float]:
        return [elite["estimates"][name]["mean"] for elite in elites]

    def marks(name: str, elites: list[Row], colour: str, size: int, **settings: object) -> Row:
        return points(
            name,
            means(elites, across),
            means(elites, up),
            marker={"color": colour, "size": size},
            customdata=[f"genome-{elite['genome_id']}" for elite in elites],
            hovertext=[
                f"{plain(source.label(e['genome_id']))}, {counted(e['trials'], 'trial')}"
                for e in elites
            ],
            **settings,
        )

    elites = source.elites
    losses = [
        np.multiply(means(elites, n), -1 if source.objectives[n] else 1) for n in (across, up)
    ]
    front = [elites[index] for index in sorted(find_non_dominated(np.transpose(losses)))]
    bars = {
        f"error_{side}": error_bars(
            [elite["estimates"][name] for elite in front], palette.PALE_BLUE
        )
        for side, name in (("x", across), ("y", up))
    }
    traces = [
        marks("elite", elites, palette.FAINT, 7),
        guide(means(front, across), means(front, up), palette.BLUE),
        marks("front", front, palette.BLUE, 8, **bars),
    ]
    for role, colour in palette.ROLES.items():
        if playing := [e for e in elites if role in source.roles.get(e["genome_id"], ())]:
            traces.append(marks(role, playing, colour, 12))
    x, y = (
        axis(f"{name} ({'higher' if source.objectives[name] else 'lower'} is better)")
        for name in (across, up)
    )
    return figure(traces, x, y)
