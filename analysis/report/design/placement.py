"""A design's placement with its critical path, before and after."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evoharness.analysis.report import palette
from evoharness.analysis.report.design.best import Best, Clock
from evoharness.analysis.report.figures import LEGEND, Figure, axis, figure, plain, points
from evoharness.eda_flow.flows.timing import Timing
from evoharness.errors import UsageError

MOST_CELLS = 10_000


@dataclass(frozen=True)
class Placement:
    clock: Clock
    timing: Timing
    chart: Figure | None


def placements(best: Best) -> dict[str, Placement]:
    """Before and after, drawn to one scale; nothing until the run has written both."""
    files = [best.folder / f"{title}.json" for title in ("before", "after") if best.folder]
    if not files or not all(file.is_file() for file in files):
        return {}
    before, after = map(_read, files)
    side_um = max((max(x, y) for x, y, _ in (*before.placement, *after.placement)), default=0)
    baseline = Clock(before.fmax_mhz, before.area_um2, before.flow, before.label)
    return {
        title: Placement(clock, timing, _chart(timing, side_um) if timing.placement else None)
        for title, clock, timing in (("before", baseline, before), ("after", best.clock, after))
    }


def _read(file: Path) -> Timing:
    try:
        return TypeAdapter(Timing).validate_json(file.read_bytes())
    except ValidationError as error:
        raise UsageError(f"{file} is damaged: {error.errors()[0]['msg']}") from None


def _chart(measured: Timing, side_um: float) -> Figure:
    cells = measured.placement[:: len(measured.placement) // MOST_CELLS + 1]
    size = min(9, max(2.5, 380 / side_um))
    traces = [
        points(
            name,
            [round(x, 1) for x, _, flop in cells if flop == flops],
            [round(y, 1) for _, y, flop in cells if flop == flops],
            marker={"color": colour, "size": size * (1.3 if flops else 1), "symbol": "square"},
            hoverinfo="skip",
        )
        for name, flops, colour in (
            ("logic", False, palette.FAINT),
            ("flip-flop", True, palette.BLUE),
        )
    ]
    steps = [step for path in measured.paths[:1] for step in path.steps if step.x_um is not None]
    traces.append(
        points(
            "critical path",
            [step.x_um for step in steps],
            [step.y_um for step in steps],
            mode="lines+markers",
            line={"color": palette.RED, "width": 2.5},
            marker={"size": 6},
            hovertext=[
                f"{plain(step.name)}<br>{plain(step.cell)}, {step.arrival_ns:.3f} ns, "
                f"fanout {step.fanout}"
                for step in steps
            ],
        )
    )
    square = {"range": [0, 1.02 * side_um], "showgrid": False, "constrain": "domain"}
    return figure(
        traces,
        axis("µm", **square),
        axis("µm", scaleanchor="x", **square),
        470,
        legend=LEGEND | {"itemsizing": "constant"},
    )
