"""The charts of a timing run's designs: fmax by attempt, and fmax against area."""

from dataclasses import dataclass, fields
from itertools import cycle
from pathlib import Path

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import Figure, axis, figure, guide, line, plain, points
from evoharness.analysis.report.placement import layouts, placement_charts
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


class DesignReport:
    """`facts` has `design`, `attempts`, `valid`, `refused`, `flow`, `target_mhz` and `best`."""

    def __init__(self, source: Source, facts: Row, colours: dict[str, str], designs: int) -> None:
        self._source, self.facts, self._colours = source, facts, colours
        self.name: str = facts["design"]
        self.best = _best(source.summary.get("best_designs", {}).get(self.name) or facts["best"])
        self.signed_off = _best(source.summary.get("signoff", {}).get(self.name))
        folder = Path(source.run["folder"], "" if source.optimizes else f"designs/{self.name}")
        self.layouts = layouts(folder) if source.summary else {}
        self.placements = placement_charts(self.layouts)
        stride = facts["attempts"] // min(MOST_POINTS, _POINTS_FOR_ALL_DESIGNS // designs) + 1
        self.thinned = stride > 1
        self._sample = source.rows(
            f"FROM tried WHERE design = $name AND (number - 1) % {stride} = 0 ORDER BY number",
            name=self.name,
        )
        self._valid = [row for row in self._sample if row["outcome"] == "valid"]
        self._before = self.layouts.get("before")
        self._fmax = axis(f"fmax (MHz), {facts['flow']} flow" if facts["flow"] else "fmax (MHz)")

    def by_attempt(self) -> Figure:
        last, before = self.facts["attempts"], self._before
        levels = {"target": self.facts["target_mhz"], "baseline": before and before.fmax_mhz}
        levels = {label: mhz for label, mhz in levels.items() if mhz}
        traces = [guide([0, last + 1], [y, y], palette.MUTED, dash="dash") for y in levels.values()]
        for family, colour in self._colours.items():
            if rows := [row for row in self._valid if row["family"] == family]:
                marker = {"color": colour, "size": 9 if last < 300 else 6, "opacity": 0.75}
                traces.append(_marks(family, rows, "number", marker=marker))
        if records := self._records("number"):
            x, y = [r["number"] for r in records], [r["fmax_mhz"] for r in records]
            traces.append(
                line("best so far", [*x, last], [*y, y[-1]], palette.INK, shape="hv", width=1.5)
            )
        if refused := [row for row in self._sample if row["outcome"] == "refused"]:
            cross = {"symbol": "x-thin", "size": 6, "line": {"color": palette.RED, "width": 1.2}}
            notes = [plain(row["note"] or "refused", 100) for row in refused]
            x, y = [row["number"] for row in refused], [0.02] * len(refused)
            traces.append(points("refused", x, y, yaxis="y2", marker=cross, hovertext=notes))
        positions = self._source.rows(
            """SELECT coalesce(number, 0) + 0.5 AS position
            FROM (FROM decisions WHERE verdict = 'promoted')
            ASOF LEFT JOIN (
                SELECT trial_id, max(number) AS number FROM tried WHERE design = $name GROUP BY ALL
            ) ON trial > trial_id
            ORDER BY line""",
            name=self.name,
        )
        traces += promotion_marks(self._source, [float(row["position"]) for row in positions])
        beside = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False, "align": "left"}
        labels = [beside | {"y": y, "text": f"{label}<br>{y:,.0f}"} for label, y in levels.items()]
        across = axis("attempt", range=[0, last * 1.01 + 1])
        margin = {"l": 8, "r": 64, "t": 8, "b": 8}
        return figure(
            traces, across, self._fmax, 380, yaxis2=STRIP, margin=margin, annotations=labels
        )

    def front(self) -> Figure:
        front = self._records("area_um2, fmax_mhz DESC, number")
        if "front" in self._source.summary:
            # `optimize` has its own, in which latency counts too and every design was judged anew.
            kept = sorted(self._source.summary["front"], key=lambda row: row["area_um2"])
            front = [row | {"note": row["path"]} for row in kept]
        distinct = list({(r["area_um2"], r["fmax_mhz"]): r for r in self._valid}.values())
        traces = [
            _marks("valid", distinct, "area_um2", marker={"color": palette.FAINT, "size": 6}),
            _marks(
                "front, deep-checked",
                front,
                "area_um2",
                mode="lines+markers",
                marker={"color": palette.BLUE, "size": 8},
                line={"width": 1, "shape": "hv"},
            ),
        ]
        if before := self._before:
            marker = {"color": palette.INK, "size": 11, "symbol": "diamond"}
            traces.append(points("baseline", [before.area_um2], [before.fmax_mhz], marker=marker))
        return figure(traces, axis("area (µm²)"), self._fmax)

    def _records(self, order: str) -> list[Row]:
        """The improvements that are faster than all before them in this SQL order."""
        return self._source.rows(
            f"""FROM tried WHERE design = $name AND improved
            QUALIFY fmax_mhz > coalesce(max(fmax_mhz) OVER (
                ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0)
            ORDER BY {order}""",
            name=self.name,
        )


def design_reports(source: Source) -> dict[str, DesignReport]:
    """Empty for a suite whose attempts are not measured designs."""
    # Only an `improved` attempt has been through the deep check, so only it can be a record or
    # lie on the front.
    source.database.execute(
        """CREATE TABLE tried AS SELECT
            design, trial_id, outcome, family, flow, fmax_mhz, slack_ns, area_um2, latency, proof,
            improved,
            left(CASE outcome WHEN 'valid' THEN moves ELSE 'refused at ' || stage END, 100) AS note,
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
    families = source.rows("SELECT DISTINCT family FROM tried ORDER BY 1")
    colours = dict(zip((row["family"] for row in families), cycle(palette.SERIES)))
    return {row["design"]: DesignReport(source, row, colours, len(designs)) for row in designs}


def _best(found: Row | None) -> Best | None:
    """From an attempt, or from a summary's entry, which has a latency for each group of ports."""
    if not found or "fmax_mhz" not in found:
        return None
    known = {field.name: found[field.name] for field in fields(Best) if field.name in found}
    if isinstance(known["latency"], dict):
        known["latency"] = max(known["latency"].values())
    return Best(**known)


def _marks(name: str, rows: list[Row], across: str, **settings: object) -> Row:
    notes = [
        f"{r['fmax_mhz']:,.0f} MHz, {r['area_um2']:,.0f} µm², latency {r['latency']}"
        + (", not proved" if r["proof"] == "simulated" else "")
        + (f", trial {r['trial_id']}" if "trial_id" in r else "")
        + f"<br>{plain(r['note'] or '', 100)}"
        for r in rows
    ]
    x, y = ([round(row[key], 1) for row in rows] for key in (across, "fmax_mhz"))
    return points(name, x, y, hovertext=notes, **settings)
