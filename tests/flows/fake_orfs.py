"""Stands in for `make` in OpenROAD-flow-scripts and for `docker`, as a script. It routes nothing.

`plan.json` in the folder given first says what to do; each job is recorded in `jobs.jsonl`.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

REPORT = """report_checks -path_delay max
Startpoint: total[0]$_DFF_P_
Endpoint: total[15]$_DFF_P_
     2    1.00    0.01    0.10    0.10 ^ total[0]$_DFF_P_/Q (DFF_X1)
                                         net1 (net)
                                  {slack}   slack
"""
LAYOUT = """UNITS DISTANCE MICRONS 2000 ;
    - FILLER_0 FILLCELL_X1 + SOURCE DIST + PLACED ( 0 0 ) N ;
    - total\\[0\\]$_DFF_P_ DFF_X1 + PLACED ( 4000 6000 ) FS ;
END COMPONENTS
"""


def make(home, arguments):
    variables = dict(word.split("=", 1) for word in arguments if "=" in word)
    job, plan = Path(variables["WORK_HOME"]), json.loads((home / "plan.json").read_text())
    config, sdc = (job / "config.mk").read_text(), (job / "constraint.sdc").read_text()
    period_ns = float(re.search(r"-period (\S+)", sdc)[1])
    record = {"pid": os.getpid(), "period_ns": period_ns, "config": config, "sdc": sdc, **variables}
    with (home / "jobs.jsonl").open("a") as jobs:
        print(json.dumps(record), file=jobs)
    time.sleep(plan.get("sleep_s", 0))
    if "crash" in plan:
        sys.exit(plan["crash"])
    # Like the real flow, it stops trying once the period is met.
    slack_ns = min(0.001, period_ns - plan["limit_ns"])
    metrics = {
        "finish__timing__setup__ws": slack_ns,
        "finish__timing__hold__ws": -0.002,
        "finish__design__instance__area__stdcell": 100.0,
        "finish__design__instance__count__stdcell": 50,
    }
    violations = int(period_ns < plan.get("drc_below_ns", 0))
    files = {
        "logs/5_2_route.json": json.dumps({"detailedroute__route__drc_errors": violations}),
        "logs/6_report.json": json.dumps(metrics),
        "logs/6_report.log": "CPU time: user 99.00 sys 1.00 (99%).",
        "reports/6_finish.rpt": REPORT.format(slack=f"{slack_ns:.4f}"),
        "results/6_final.v": "module top; endmodule",
        "results/6_final.def": LAYOUT,
    }
    for name, text in files.items():
        path = job / name.replace("/", "/nangate45/design/base/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def docker(home, arguments):
    """As with a real container, the command is in another session and shares only its input."""
    if arguments[:2] == ["image", "inspect"]:
        print("sha256:0" if arguments[-1].endswith(":pulled") else "No such image")
        sys.exit(not arguments[-1].endswith(":pulled"))
    (home / "docker.json").write_text(json.dumps(arguments))
    volume = next(word for word in arguments if word.startswith("--volume="))
    folder = volume.removeprefix("--volume=").partition(":")[0]
    command = [
        word.replace("/OpenROAD-flow-scripts", str(home)).replace("/job", folder)
        for word in arguments[arguments.index("bash") :]
    ]
    sys.exit(subprocess.call(command, start_new_session=True))


if __name__ == "__main__":
    {"make": make, "docker": docker}[sys.argv[2]](Path(sys.argv[1]), sys.argv[3:])
