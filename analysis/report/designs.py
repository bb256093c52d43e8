"""The charts of a timing run's designs: fmax by attempt, and fmax against area."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path

from evoharness.analysis.report.figures import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    RED,
    SERIES,
    Figure,
    axis,
    figure,
    line,
    plain,
    points,
)
from evoharness.analysis.report.placement import Layout, layouts, placement_charts
from evoharness.analysis.report.progress import MOST_POINTS, STRIP, promotion_marks
from evoharness.analysis.report.source import Row, Source

_POINTS_FOR_ALL_DESIGNS = 10 * MOST_POINTS


@dataclass(frozen=True)
class Best:
    """One flow's figures for a design. Until the run ends, the baseline's are not on disk."""

    flow: str
    fmax_mhz: float
    area_um2: float
    latency: int
    proof: str
    label: str = ""
    baseline_fmax_mhz: float | None = None

    @property
    def speedup(self) -> float | None:
        return self.baseline_fmax_mhz and self.fmax_mhz / self.baseline_fmax_mhz


@dataclass(frozen=True)
class DesignReport:
    name: str
    facts: Row
    """`attempts`, `valid`, `refused`, `flow` and `target_mhz`."""
    best: Best | None
    signed_off: Best | None
    layouts: dict[str, Layout]
    placements: dict[str, Figure]
    by_attempt: Figure
    front: Figure
    thinned: bool


def design_reports(source: Source) -> dict[str, DesignReport]:
    """Empty for a suite whose attempts are not measured designs."""
    # Only an `improved` attempt has been through the deep check, so only it can be a record or
    # lie on the front.
    source.database.execute(
        """CREATE TABLE tried AS SELECT
            design, trial_id, outcome, family, flow, fmax_mhz, slack_ns, area_um2, latency, proof,
            improved, left(CASE outcome WHEN 'valid' THEN moves ELSE reason END, 100) AS note,
            row_number() OVER (PARTITION BY design ORDER BY trial_id, index) AS number
        FROM attempts WHERE design IS NOT NULL AND family IS NOT NULL
            AND (fmax_mhz > 0 AND area_um2 > 0 OR outcome <> 'valid' AND improved IS NOT true)"""
    )
    designs = source.rows(
        """SELECT
            design, count(*) AS attempts, count(*) FILTER (outcome = 'valid') AS valid,
            count(*) FILTER (outcome = 'refused') AS refused, any_value(flow) AS flow,
            any_value(1000 / (1000 / fmax_mhz + slack_ns)) AS target_mhz,
            arg_max(tried, (fmax_mhz, -area_um2, -number)) FILTER (improved) AS best
        FROM tried GROUP BY design ORDER BY design"""
    )
    families = [
        row["family"] for row in source.rows("SELECT DISTINCT family FROM tried ORDER BY 1")
    ]
    colours = {family: SERIES[index % len(SERIES)] for index, family in enumerate(families)}
    reports = {}
    for facts in designs:
        name = facts["design"]
        stride = facts["attempts"] // min(MOST_POINTS, _POINTS_FOR_ALL_DESIGNS // len(designs)) + 1
        sample = source.rows(
            "FROM tried WHERE design = $name AND (number - 1) % $stride = 0 ORDER BY number",
            name=name,
            stride=stride,
        )
        folder = Path(source.run["folder"], "" if source.optimizes else f"designs/{name}")
        placed = layouts(folder) if source.summary else {}
        before = placed.get("before")
        reports[name] = DesignReport(
            name,
            facts,
            _best(source.summary.get("best_designs", {}).get(name) or facts["best"]),
            _best(source.summary.get("signoff", {}).get(name)),
            placed,
            placement_charts(placed),
            _by_attempt(source, facts, sample, colours, before),
            _front(source, facts, sample, before),
            thinned=stride > 1,
        )
    return reports


def _best(found: Row | None) -> Best | None:
    """From an attempt, or from a summary's entry, which has a latency for each group of ports."""
    if not found or "fmax_mhz" not in found:
        return None
    known = {field.name: found[field.name] for field in fields(Best) if field.name in found}
    if isinstance(known["latency"], dict):
        known["latency"] = max(known["latency"].values())
    return Best(**known)


def _by_attempt(
    source: Source, facts: Row, sample: list[Row], colours: dict[str, str], before: Layout | None
) -> Figure:
    name, last = facts["design"], facts["attempts"]
    size = 9 if last < 300 else 6
    traces = [
        _marks(family, rows, "number", marker={"color": colour, "size": size, "opacity": 0.75})
        for family, colour in colours.items()
        if (rows := [r for r in sample if r["outcome"] == "valid" and r["family"] == family])
    ]
    records = source.rows(
        """FROM tried WHERE design = $name AND improved
        QUALIFY fmax_mhz > coalesce(max(fmax_mhz) OVER (
            ORDER BY number ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0)
        ORDER BY number""",
        name=name,
    )
    if records:
        x, y = [r["number"] for r in records], [r["fmax_mhz"] for r in records]
        traces.append(line("best so far", [*x, last], [*y, y[-1]], INK, shape="hv", width=1.5))
    if refused := [row for row in sample if row["outcome"] == "refused"]:
        traces.append(
            points(
                "refused",
                [row["number"] for row in refused],
                [0.02] * len(refused),
                yaxis="y2",
                marker={"symbol": "x-thin", "size": 6, "line": {"color": RED, "width": 1.2}},
                hovertext=[plain(row["note"] or "refused", 100) for row in refused],
            )
        )
    positions = source.rows(
        """SELECT coalesce(number, 0) + 0.5 AS position
        FROM (FROM decisions WHERE subject = 'genome' AND verdict = 'promoted')
        ASOF LEFT JOIN (
            SELECT trial_id, max(number) AS number FROM tried WHERE design = $name GROUP BY ALL
        ) ON trial > trial_id
        ORDER BY line""",
        name=name,
    )
    traces += promotion_marks(source, [float(row["position"]) for row in positions])
    levels = {"target": facts["target_mhz"], "baseline": before and before.fmax_mhz}
    dashes = [
        line("", [0, last + 1], [mhz, mhz], MUTED, width=1, dash="dash")
        | {"showlegend": False, "hoverinfo": "skip"}
        for mhz in levels.values()
        if mhz
    ]
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False, "align": "left"}
    return figure(
        dashes + traces,
        axis("attempt", range=[0, last * 1.01 + 1]),
        _fmax_axis(facts),
        380,
        yaxis2=STRIP,
        margin={"l": 8, "r": 64, "t": 8, "b": 8},
        annotations=[
            beside | {"y": mhz, "text": f"{label}<br>{mhz:,.0f}"}
            for label, mhz in levels.items()
            if mhz
        ],
    )


def _front(source: Source, facts: Row, sample: list[Row], before: Layout | None) -> Figure:
    front = source.rows(
        """FROM tried WHERE design = $name AND improved
        QUALIFY fmax_mhz > coalesce(max(fmax_mhz) OVER (
            ORDER BY area_um2, fmax_mhz DESC, number
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0)
        ORDER BY area_um2""",
        name=facts["design"],
    )
    if "front" in source.summary:
        # `optimize` has its own, in which latency counts too and every design was judged anew.
        kept = sorted(source.summary["front"], key=lambda row: row["area_um2"])
        front = [row | {"note": row["path"]} for row in kept]
    distinct = {(r["area_um2"], r["fmax_mhz"]): r for r in sample if r["outcome"] == "valid"}
    traces = [
        _marks("valid", [*distinct.values()], "area_um2", marker={"color": FAINT, "size": 6}),
        _marks(
            "front, deep-checked",
            front,
            "area_um2",
            mode="lines+markers",
            marker={"color": BLUE, "size": 8},
            line={"width": 1, "shape": "hv"},
        ),
    ]
    if before:
        marker = {"color": INK, "size": 11, "symbol": "diamond"}
        traces.append(points("baseline", [before.area_um2], [before.fmax_mhz], marker=marker))
    return figure(traces, axis("area (µm²)"), _fmax_axis(facts))


def _marks(name: str, rows: list[Row], across: str, **settings: object) -> Row:
    notes = [
        f"{r['fmax_mhz']:,.0f} MHz, {r['area_um2']:,.0f} µm², latency {r['latency']}"
        + (f", trial {r['trial_id']}" if "trial_id" in r else "")
        + f"<br>{plain(r['note'] or '', 100)}"
        for r in rows
    ]
    x, y = ([round(row[key], 1) for row in rows] for key in (across, "fmax_mhz"))
    return points(name, x, y, hovertext=notes, **settings)


def _fmax_axis(facts: Row) -> Row:
    return axis(f"fmax (MHz), {facts['flow']} flow" if facts["flow"] else "fmax (MHz)")
