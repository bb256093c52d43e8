"""`plant`: root-cause tasks from a user's own design and testbench."""

import re
from pathlib import Path
from typing import Any

from evoharness.cli.arguments import Parser
from evoharness.display import command
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.suites.root_cause.planting import FAILS, Project, plant


def main(argv: list[str]) -> int:
    parser = Parser("plant", "Your own files are only read. The test runs in a copy of them.")
    files: dict[str, Any] = {
        "type": Path,
        "nargs": "+",
        "action": "extend",
        "default": [],
        "metavar": "FILE",
    }
    parser.add_argument("design", type=Path, nargs="+", metavar="FILE.v", help="to plant faults in")
    parser.add_argument("--testbench", required=True, **files)
    parser.add_argument("--with", dest="others", help="such as a specification or data", **files)
    parser.add_argument("--command", default="", help="a shell command that runs the test (Icarus)")
    parser.add_argument("--fails", default=FAILS, metavar="REGEX", help="a line of a failing test")
    parser.add_argument("--tasks", type=int, default=24, metavar="N", help="how many to make (24)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    args = parser.parse_args(argv)
    if args.tasks < 1:
        parser.error("--tasks must be 1 or more")
    try:
        re.compile(args.fails)
    except re.error as error:
        parser.error(f"--fails is no regular expression: {error}")
    if not args.command:
        require_tools("iverilog")
    project = Project.of(args.design, args.testbench, args.others, args.command, args.fails)
    plant(project, args.out, args.tasks, args.seed, print)
    print(f"Next: {command('+experiment=root_cause', 'agent=claude', f'suite.path={args.out}')}")
    return 0
