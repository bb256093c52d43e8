"""Reads what a finished job left. A figure that is missing is an error, never a score."""

import json
import math
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from evoharness.eda_flow.flows.timing import PORT, DesignFault, PathStep, Timing, TimingPath
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.library import Library
from evoharness.eda_flow.tools.process import ToolError

KEPT = (
    "logs/*/*/*/*.log",
    "logs/*/*/*/5_2_route.json",
    "logs/*/*/*/6_report.json",
    "reports/*/*/*/6_finish.rpt",
    "results/*/*/*/6_final.v",
    "results/*/*/*/6_final.def",
)
JobFiles = dict[str, str]
"""The text of each of `KEPT`, by its name."""

# Yosys on the source; then too dense to place, too many pins, congested, or beyond repair.
_DESIGN_ERROR = re.compile(
    r"^.*(?:\.v:\d+\S* ERROR:|ERROR: ?Found \d+ problems|Design has unrouted nets"
    r"|\[ERROR (?:GPL-030[12]|DPL-003[368]|PPL-0024|GRT-011[689]|GRT-0232|RSZ-0060)\]).*",
    re.MULTILINE,
)
_DRIVER = re.compile(
    r"^ +(\d+)(?: +-?[\d.]+){3} +(-?[\d.]+) [v^] (\S+) \((\w+)\)\n +(\S+) \(net\)", re.MULTILINE
)
_COMPONENT = re.compile(r"^ *- \S+ (\w+) [^;]*?(?:PLACED|FIXED) \( (\d+) (\d+) \)", re.MULTILINE)


def collect(folder: Path) -> JobFiles:
    """Without the wires of the layout, which are most of its bytes."""
    paths = sorted(path for pattern in KEPT for path in folder.glob(pattern))
    texts = {path.name: path.read_text(errors="replace") for path in paths}
    return {n: t.replace(f"{folder}/", "").partition("END COMPONENTS")[0] for n, t in texts.items()}


def read_reports(job: JobFiles, period_ns: float, cycles: Collection[float] = (1,)) -> Timing:
    """Raises `DesignFault` for what would happen on any machine, and else `ToolError`.

    Paths have these many `cycles`. A slack does not say whose it is, so the period is one that is
    met whichever that is.
    """

    def met_at(slack_ns: float) -> float:
        return max(period_ns - slack_ns / span for span in cycles)

    for stage, log in _logs(job).items():
        if error := _DESIGN_ERROR.search(log):
            raise DesignFault(f"OpenROAD-flow-scripts stopped at {stage}: {error[0]}")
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
    if met_at(setup_ns) <= 0:
        raise ToolError(f"OpenROAD timed no path: it gives a slack of {setup_ns} ns.")
    paths = _paths(text_of(job, "6_finish.rpt"), period_ns)
    paths = tuple(replace(p, period_ns=round(met_at(period_ns - p.period_ns), 4)) for p in paths)
    met_ns = met_at(setup_ns)
    return Timing("orfs", "routed", met_ns, area_um2, int(cells), paths, hold_slack_ns=hold_ns)


def read_placement(job: JobFiles, library: Library) -> tuple[tuple[float, float, bool], ...]:
    layout = text_of(job, "6_final.def")
    units = re.search(r"UNITS DISTANCE MICRONS (\d+)", layout)
    if units is None:
        raise ToolError("6_final.def gives no units.")
    return tuple(
        (int(x) / int(units[1]), int(y) / int(units[1]), cell.is_flip_flop)
        for name, x, y in _COMPONENT.findall(layout)
        if (cell := library.cells.get(name)) and cell.role is not Role.PHYSICAL
    )


def logged_cpu_s(job: JobFiles) -> float:
    times = re.findall(r"CPU time: user ([\d.]+) sys ([\d.]+)", "".join(_logs(job).values()))
    return sum(float(user) + float(system) for user, system in times)


def _logs(job: JobFiles) -> dict[str, str]:
    return {name.removesuffix(".log"): text for name, text in job.items() if name.endswith(".log")}


def text_of(job: JobFiles, name: str) -> str:
    if name not in job:
        raise ToolError(f"OpenROAD-flow-scripts left no {name}.")
    return job[name]


def _metrics(job: JobFiles, name: str, *keys: str) -> list[float]:
    try:
        metrics = json.loads(text_of(job, name))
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
