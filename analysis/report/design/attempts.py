"""The charts of a timing run's designs: fmax by attempt, and fmax against area."""

from itertools import cycle

from evoharness.analysis.report import palette
from evoharness.analysis.report.design.best import Clock, bests
from evoharness.analysis.report.design.placement import placements
from evoharness.analysis.report.figures import Figure, axis, figure, guide, line, plain, points
from evoharness.analysis.report.progress import (
    LEGEND_OVER_STRIP,
    MOST_POINTS,
    STRIP,
    promotion_marks,
)
from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.report.words import natural

_POINTS_FOR_ALL_DESIGNS = 10 * MOST_POINTS


class DesignReport:
    """`facts` has `design`, `attempts`, `valid`, `refused`, `flow`, `label`, `target_mhz` and
    `best`, which is the fastest attempt."""

    def __init__(self, source: Source, facts: Row, colours: dict[str, str], designs: int) -> None:
        self._source, self.facts, self._colours = source, facts, colours
        self.name: str = facts["design"]
        self.bests = bests(source, self.name, facts["best"])
        self.sign_off: Row = source.summary.get("signoff", {}).get(self.name, {})
        self.placements = [placements(best) for best in self.bests]
        stride = facts["attempts"] // min(MOST_POINTS, _POINTS_FOR_ALL_DESIGNS // designs) + 1
        self.thinned = stride > 1
        self._sample = source.rows(
            f"FROM tried WHERE design = $name AND (number - 1) % {stride} = 0 ORDER BY number",
            name=self.name,
        )
        self._valid = [row for row in self._sample if row["outcome"] == "valid"]
        before = self.placements[-1].get("before") if self.placements else None
        self._baseline = before.clock if before else None
        basis = ", ".join(filter(None, (facts["label"], facts["flow"] and f"{facts['flow']} flow")))
        self._fmax = axis(f"MHz ({basis})" if basis else "MHz")

    def by_attempt(self) -> Figure:
        last, baseline = self.facts["attempts"], self._baseline
        levels = {"target": self.facts["target_mhz"], "baseline": baseline and baseline.fmax_mhz}
        levels = {label: mhz for label, mhz in levels.items() if mhz}
        traces = [guide([0, last + 1], [y, y], palette.MUTED, dash="dash") for y in levels.values()]
        for family, colour in self._colours.items():
            if rows := [row for row in self._valid if row["family"] == family]:
                marker = {"color": colour, "size": 9 if last < 300 else 6, "opacity": 0.75}
                traces.append(_marks(family, rows, "number", marker=marker))
        if records := self._records("number"):
            x, y = [r["number"] for r in records], [r["fmax_mhz"] for r in records]
            steps = line("best so far", [*x, last], [*y, y[-1]], palette.INK, shape="hv", width=1.5)
            notes = [_note(row) for row in (*records, records[-1])]
            traces.append(steps | {"hoverinfo": "text", "hovertext": notes})
        if refused := [row for row in self._sample if row["outcome"] == "refused"]:
            cross = {"symbol": "x-thin", "size": 6, "line": {"color": palette.RED, "width": 1.2}}
            notes = [plain(f"refused at {row['stage']}", 100) for row in refused]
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
        traces += promotion_marks(self._source, [float(row["position"]) for row in positions], last)
        beside = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False, "align": "left"}
        labels: list[Row] = [
            beside | {"y": y, "text": f"{label}<br>{y:,.0f}"} for label, y in levels.items()
        ]
        if baseline:
            labels[-1]["hovertext"] = _hover(baseline)
        if len(labels) == 2:
            lower, upper = sorted(labels, key=lambda label: label["y"])
            lower["yanchor"], upper["yanchor"] = "top", "bottom"
        across = axis("attempt", range=[0, last * 1.01 + 1], dtick=1 if last < 8 else None)
        margin = {"l": 8, "r": 56, "t": 8, "b": 8}
        layout = {"margin": margin, "annotations": labels, "legend": LEGEND_OVER_STRIP}
        return figure(traces, across, self._fmax, 400, yaxis2=STRIP, **layout)

    def front(self) -> Figure:
        front = self._records("area_um2, fmax_mhz DESC, number")
        if "front" in self._source.summary and self.bests:
            # `optimize` has its own, in which latency counts too and every design was judged anew.
            kept = sorted(self._source.summary["front"], key=lambda row: row["area_um2"])
            basis = {"flow": self.bests[-1].clock.flow, "label": self.bests[-1].clock.label}
            front = [row | basis for row in kept]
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
        if baseline := self._baseline:
            marker = {"color": palette.INK, "size": 11, "symbol": "diamond"}
            x, y = [baseline.area_um2], [baseline.fmax_mhz]
            traces.append(points("baseline", x, y, marker=marker, hovertext=[_hover(baseline)]))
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
    # lie on the front. An attempt has its flow's label only in its reason.
    source.database.execute(
        """CREATE TABLE tried AS SELECT
            design, trial_id, index, genome_id, task_id, outcome, stage, family, moves, improved,
            flow, fmax_mhz, slack_ns, area_um2, latency, proof, source, design_id, changed_lines,
            CASE outcome WHEN 'valid' THEN nullif(
                regexp_extract(reason, ', (synthesis estimate|placed estimate|routed)', 1), ''
            ) END AS label,
            row_number() OVER (PARTITION BY design ORDER BY trial_id, index) AS number
        FROM attempts WHERE design IS NOT NULL AND family IS NOT NULL
            AND (fmax_mhz > 0 AND area_um2 > 0 OR outcome <> 'valid' AND improved IS NOT true)"""
    )
    designs = source.rows(
        """SELECT
            design, count(*) AS attempts, count(*) FILTER (outcome = 'valid') AS valid,
            count(*) FILTER (outcome = 'refused') AS refused,
            any_value(flow) AS flow, any_value(label) AS label,
            -- Starts may have targets of their own, and then the design has none.
            CASE WHEN max(target) < 1.001 * min(target) THEN min(target) END AS target_mhz,
            arg_max(tried, (fmax_mhz, -area_um2, -number)) FILTER (improved) AS best
        FROM (SELECT *, 1000 / (1000 / fmax_mhz + slack_ns) AS target FROM tried) AS tried
        GROUP BY design"""
    )
    designs.sort(key=lambda row: natural(row["design"]))
    families = source.rows("SELECT DISTINCT family FROM tried ORDER BY 1")
    colours = dict(zip((row["family"] for row in families), cycle(palette.SERIES)))
    return {row["design"]: DesignReport(source, row, colours, len(designs)) for row in designs}


def _marks(name: str, rows: list[Row], across: str, **settings: object) -> Row:
    x, y = ([round(row[key], 1) for row in rows] for key in (across, "fmax_mhz"))
    return points(name, x, y, hovertext=[_note(row) for row in rows], **settings)


def _note(row: Row) -> str:
    """For an attempt, or a design on the front of `optimize`."""
    if "path" in row:
        return f"{_hover(Clock.of(row))}<br>{plain(row['path'])}"
    return f"{_hover(Clock.of(row))}, trial {row['trial_id']}<br>{plain(row['moves'] or '')}"


def _hover(clock: Clock) -> str:
    return f"{plain(clock.speed, 100)}<br>{clock.area}, {clock.cycles}"
