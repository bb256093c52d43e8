"""The archive as a heat map, and the Pareto front of its elites."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from pymoo.util.nds.non_dominated_sorting import find_non_dominated

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import (
    Axis,
    Figure,
    axis,
    error_bars,
    figure,
    guide,
    heat_map,
    labelled,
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


def cells(source: Source) -> dict[tuple[int, ...], Cell]:
    """The cells that have elites, best first."""
    found: dict[tuple[int, ...], Cell] = {}
    for elite in source.elites:
        bins = tuple(elite["cell"])
        labels = (d["labels"][i] for d, i in zip(source.run["descriptors"], bins, strict=True))
        empty = Cell("-".join(map(str, ("cell", *bins))), " / ".join(labels) or "the one cell", [])
        found.setdefault(bins, empty).elites.append(elite)
    return found


def grid_chart(source: Source) -> Figure:
    """The first descriptor runs down the side, and every mix of the others along the bottom."""
    objective, maximize = next(iter(source.objectives.items()))
    filled, descriptors = cells(source), source.run["descriptors"]
    (rows, y), (columns, x) = _bins(descriptors[:1]), _bins(descriptors[1:])
    grid = [[filled.get(row + column) for column in columns] for row in rows]
    z = [[c.elites[0]["estimates"][objective]["mean"] if c else None for c in row] for row in grid]
    empty = [[None if cell else 0 for cell in row] for row in grid]
    backdrop = heat_map(empty, True, colorscale=[[0, "#f6f7f9"], [1, "#f6f7f9"]], hoverinfo="skip")
    best = heat_map(
        z,
        maximize,
        text=[["" if value is None else amount(value, objective) for value in row] for row in z],
        texttemplate="%{text}",
        customdata=[[cell and cell.id for cell in row] for row in grid],
        hovertext=[
            [c and f"{plain(c.title)}<br>{counted(len(c.elites), 'elite')}" for c in row]
            for row in grid
        ],
    )
    return figure([backdrop, best], x, y | {"autorange": "reversed"}, 80 + 46 * len(rows))


def _bins(descriptors: list[Row]) -> tuple[list[tuple[int, ...]], Axis]:
    """Every mix of these descriptors' bins, and the axis that names them."""
    mixes = list(product(*(enumerate(descriptor["labels"]) for descriptor in descriptors)))
    labels = ["<br>".join(plain(label, 24) for _, label in mix) for mix in mixes]
    named = labelled(labels, " / ".join(d["name"] for d in descriptors), ticktext=labels)
    return [tuple(index for index, _ in mix) for mix in mixes], named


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
        f"error_{side}": error_bars([elite["estimates"][name] for elite in front], "#b9cdee")
        for side, name in (("x", across), ("y", up))
    }
    traces = [
        marks("elite", elites, palette.FAINT, 7),
        guide(means(front, across), means(front, up), palette.BLUE),
        marks("front", front, palette.BLUE, 8, **bars),
    ]
    for role, colour in palette.ROLES.items():
        if playing := [e for e in elites if source.roles.get(e["genome_id"]) == role]:
            traces.append(marks(role, playing, colour, 12))
    x, y = (
        axis(f"{name} ({'higher' if source.objectives[name] else 'lower'} is better)")
        for name in (across, up)
    )
    return figure(traces, x, y)
