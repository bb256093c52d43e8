"""A sweep's settings side by side."""

from collections import defaultdict
from dataclasses import dataclass

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import Figure, axis, error_bars, figure, labelled, points
from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.report.words import amount, counted, natural

Measure = list[Row]
"""The rows of the `sweep` query for one split, policy and objective, best first."""


@dataclass(frozen=True)
class Comparison:
    headline: str
    caveats: list[str]
    measures: dict[str, list[Measure]]
    """By objective and split. The one that the headline speaks of comes first."""
    totals: dict[str, dict[str, float]]
    """Mean trials, promotions, CPU and dollars, by setting."""
    runs: list[Row]


def comparison(source: Source) -> Comparison:
    runs = source.rows("FROM runs JOIN settings USING (run_id, seed)")
    runs.sort(key=lambda run: (natural(run["setting"]), run["seed"] or 0, natural(run["folder"])))
    rows = source.rows(
        """WITH ranked AS (
            SELECT name AS measure, min(rank) AS rank, bool_and(maximize) AS maximize
            FROM objectives JOIN runs USING (run_id) WHERE search IS NOT NULL GROUP BY name
        )
        FROM sweep LEFT JOIN ranked USING (measure)
        ORDER BY
            list_position(['held_out', 'validation', 'search'], split), rank,
            list_position(['routed', 'champion', 'union'], policy),
            CASE WHEN maximize THEN -mean ELSE mean END, setting""",
    )
    groups: dict[tuple[str, str, str], Measure] = defaultdict(list)
    totals: dict[str, dict[str, float]] = {run["setting"]: {} for run in runs}
    for row in rows:
        if row["split"]:
            groups[row["split"], row["policy"], row["measure"]].append(row)
        else:
            totals[row["setting"]][row["measure"]] = row["mean"]
    # Settings that are still running have no held-out figures, and must not drop out unseen.
    measures = sorted(groups.values(), key=len, reverse=True)
    caveats = []
    if unfinished := sum(not run["ended"] for run in runs):
        caveats.append(f"Not finished: {counted(unfinished, 'run')}, so figures may change.")
    scored = {
        row["run_id"] for row in source.rows("SELECT DISTINCT run_id FROM trials WHERE scored")
    }
    if failed := [run["setting"] for run in runs if run["run_id"] not in scored]:
        settings = ", ".join(dict.fromkeys(failed))
        caveats.append(f"No trial was scored in {counted(len(failed), 'run')}: {settings}.")
    if measures and (flattered := [r["setting"] for r in measures[0] if not r["fresh"]]):
        caveats.append(
            f"Scored partly on the trials that selected the harness, which flatter it: "
            f"{', '.join(flattered)}."
        )
    tabs: dict[str, list[Measure]] = {}
    for measure in measures:
        name, split = measure[0]["measure"], measure[0]["split"].replace("_", "-")
        tabs.setdefault(f"{name}, {split} tasks", []).append(measure)
    return Comparison(_headline(measures), caveats, tabs, totals, runs)


def _headline(measures: list[Measure]) -> str:
    if not measures:
        return "No search has scored a trial yet."
    best, *others = measures[0]
    name = best["measure"]
    where = f"{name} on {best['split'].replace('_', '-')} tasks"
    value = amount(best["mean"], name)
    if not others:
        return f"Over {counted(best['seeds'], 'seed')}, the mean {where} is {value}."
    figures = f"{value} against {amount(others[0]['mean'], name)} for {others[0]['setting']}"
    if any(row["low"] is None for row in (best, *others)):
        return f"Too few seeds to tell: {best['setting']} leads in {where}, {figures}."
    if best["fresh"] is not False and all(
        row["high"] < best["low"] or row["low"] > best["high"] for row in others
    ):
        return f"{best['setting']} is clearly best in {where}: {figures}."
    return f"No setting is clearly best: {best['setting']} leads in {where}, {figures}."


def measure_chart(rows: Measure) -> Figure:
    trace = points(
        "",
        [row["mean"] for row in rows],
        list(range(len(rows))),
        marker={
            "color": palette.BLUE,
            "size": 11,
            "symbol": ["circle-open" if row["fresh"] is False else "circle" for row in rows],
        },
        error_x=error_bars(rows, palette.BLUE) | {"thickness": 2},
        hovertext=[
            f"{amount(r['mean'], r['measure'])}, {counted(r['seeds'], 'seed')}" for r in rows
        ],
    )
    y = labelled([row["setting"] for row in rows], range=[len(rows) - 0.5, -0.5])
    return figure([trace], axis(rows[0]["measure"]), y, 70 + 36 * len(rows))
