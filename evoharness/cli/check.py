"""`check`: the full gate on one file, then its timing."""

import json
from dataclasses import asdict
from pathlib import Path

from evoharness.assembly.check import check_file
from evoharness.cli.arguments import Parser
from evoharness.cli.config import compose


def main(argv: list[str]) -> int:
    parser = Parser("check", "Exits 0 if the design is proved, and 1 if it is wrong or not proved.")
    parser.add_design()
    parser.add_argument("file", type=Path, metavar="FILE.v")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_overrides("flow=orfs, accept=simulated")
    args = parser.parse_intermixed_args(argv)
    checked = check_file(compose(args.overrides), args.design, args.file)
    fields = {name: value for name, value in asdict(checked).items() if name != "text"}
    print(json.dumps(fields) if args.json else checked.text)
    return 0 if checked.accepted else 1
