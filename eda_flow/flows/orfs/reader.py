"""Reads a finished job's folder. A figure that is missing is an error, never a score."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.flows.timing import PORT, DesignFault, PathStep, TimingPath
from evoharness.eda_flow.tools.process import ToolError

# Yosys on the source; then too dense to place, too many pins, congested, or beyond repair.
_DESIGN_ERROR = re.compile(
    r"^.*(?:\.v:\d+\S* ERROR:|ERROR: ?Found \d+ problems|Design has unrouted nets"
    r"|\[ERROR (?:GPL-030[12]|DPL-003[36]|PPL-0024|GRT-011[689]|GRT-0232|RSZ-0060)\]).*",
    re.MULTILINE,
)
_DRIVER = re.compile(
    r"^ +(\d+)(?: +-?[\d.]+){3} +(-?[\d.]+) [v^] (\S+) \((\w+)\)\n +(\S+) \(net\)", re.MULTILINE
)
_COMPONENT = re.compile(r"^ *- \S+ (\w+) [^;]*?(?:PLACED|FIXED) \( (\d+) (\d+) \)", re.MULTILINE)


@dataclass(frozen=True)
class Reports:
    setup_slack_ns: float
    hold_slack_ns: float
    area_um2: float
    cells: int
    paths: tuple[TimingPath, ...]


def read_reports(job: Path, period_ns: float) -> Reports:
    """Raises `DesignFault` for what would happen on any machine, and else `ToolError`."""
    for log in sorted(job.glob("logs/*/*/*/*.log")):
        if error := _DESIGN_ERROR.search(log.read_text(errors="replace")):
            message = error[0].replace(f"{job}/", "")
            raise DesignFault(f"OpenROAD-flow-scripts stopped at {log.stem}: {message}")
    (violations,) = _metrics(job, "5_2_route.json", "detailedroute__route__drc_errors")
    if violations:
        raise DesignFault(f"The routed design has {violations:.0f} DRC violations.")
    # Not finish__timing__fmax, which leaves out the paths from the ports' virtual clock.
    setup_ns, hold_ns, area_um2, cells = _metrics(
        job,
        "6_report.json",
        "finish__timing__setup__ws",
        "finish__timing__hold__ws",
        "finish__design__instance__area__stdcell",
        "finish__design__instance__count__stdcell",
    )
    if setup_ns >= period_ns:
        raise ToolError(f"OpenROAD timed no path: it gives a slack of {setup_ns} ns.")
    paths = _paths(_text(job, "reports", "6_finish.rpt"), period_ns)
    return Reports(setup_ns, hold_ns, area_um2, int(cells), paths)


def read_netlist(job: Path) -> str:
    return _text(job, "results", "6_final.v")


def read_placement(job: Path) -> tuple[tuple[float, float, bool], ...]:
    layout = _text(job, "results", "6_final.def").partition("END COMPONENTS")[0]
    units = re.search(r"UNITS DISTANCE MICRONS (\d+)", layout)
    if units is None:
        raise ToolError("6_final.def gives no units.")
    return tuple(
        (int(x) / int(units[1]), int(y) / int(units[1]), "DFF" in cell)
        for cell, x, y in _COMPONENT.findall(layout)
        if not cell.startswith(("FILL", "TAP"))
    )


def logged_cpu_s(job: Path) -> float:
    return sum(
        float(user) + float(system)
        for log in job.glob("logs/*/*/*/*.log")
        for user, system in re.findall(
            r"CPU time: user ([\d.]+) sys ([\d.]+)", log.read_text(errors="replace")
        )
    )


def _text(job: Path, kind: str, name: str) -> str:
    path = next(job.glob(f"{kind}/*/*/*/{name}"), None)
    if path is None:
        raise ToolError(f"OpenROAD-flow-scripts left no {name}.")
    return path.read_text(errors="replace")


def _metrics(job: Path, name: str, *keys: str) -> list[float]:
    try:
        metrics = json.loads(_text(job, "logs", name))
        values = [float(metrics[key]) for key in keys]
    except (KeyError, TypeError, ValueError) as error:
        raise ToolError(f"Cannot read {name}: {error!r}") from error
    if not all(map(math.isfinite, values)):
        raise ToolError(f"{name} holds a figure that is not finite: {values}")
    return values


def _paths(report: str, period_ns: float) -> tuple[TimingPath, ...]:
    """The worst path of each clock. The report puts reset recovery first, whatever its slack."""
    section = report.partition("report_checks -path_delay max\n")[2].partition("\n=====")[0]
    texts = section.split("Startpoint: ")[1:]
    if not texts:
        raise ToolError("6_finish.rpt holds no path.")
    paths = sorted(
        ((_path(text, period_ns), "recovery check" in text) for text in texts),
        key=lambda pair: (-pair[0].period_ns, pair[1]),
    )
    return tuple(path for rank, (path, recovery) in enumerate(paths) if rank == 0 or not recovery)


def _path(text: str, period_ns: float) -> TimingPath:
    ends = re.match(r"(\S+).*?Endpoint: (\S+).*?(-?[\d.]+) +slack", text, re.DOTALL)
    if ends is None:
        raise ToolError("6_finish.rpt is cut short.")
    start = ends[1]
    launch = text.partition("data arrival time")[0]
    # Times count from the clock's edge at the start point, as in the built-in flow.
    edge = re.search(r"(-?[\d.]+) +(?:\^ \S+/CK |clock network delay \(ideal)", launch)
    edge_ns = float(edge[1]) if edge else 0.0
    steps: list[PathStep] = []
    for fanout, time, pin, cell, net in _DRIVER.findall(launch):
        is_start = start in (pin, pin.rpartition("/")[0])
        if steps or is_start:
            name = _source_name(start) if is_start else net
            arrival_ns = round(float(time) - edge_ns, 4)
            steps.append(PathStep(name, PORT if cell == "in" else cell, arrival_ns, int(fanout)))
    period_ns = round(period_ns - float(ends[3]), 4)
    return TimingPath(_source_name(start), _source_name(ends[2]), period_ns, tuple(steps))


def _source_name(instance: str) -> str:
    """A register's instance is named after its signal and its kind: `acc[3]$_DFF_P_`."""
    return instance.partition("$_")[0]
