"""`init`: a design folder for the user's own RTL."""

from pathlib import Path

from evoharness.cli.arguments import Parser
from evoharness.display import command
from evoharness.eda_flow.cache import UserCache
from evoharness.eda_flow.frontend.synchronisers import protected_in_baseline
from evoharness.eda_flow.intake.folder import init_design
from evoharness.eda_flow.technology.users import users_technology
from evoharness.eda_flow.tools.versions import require_tools


def main(argv: list[str]) -> int:
    parser = Parser("init")
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE.v")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--top", metavar="NAME", help="needed only if several modules could be the top")
    add("--latency", type=int, default=0, metavar="N", help="cycles that may be added; default 0")
    add(
        "--may-be-late",
        action="append",
        default=[],
        metavar="PORT",
        help="a ready, grant, full or stall output that latency may delay",
    )
    add("-I", "--include", type=Path, action="append", default=[], metavar="DIR")
    add("-D", "--define", action="append", default=[], metavar="NAME[=TEXT]")
    add("-P", "--parameter", action="append", default=[], metavar="NAME=INTEGER")
    add("--clock", metavar="PORT", help="if it is not found by itself")
    add("--reset", metavar="PORT", help="if it is not found by itself")
    add("--testbench", type=Path, metavar="FILE", help="for a block that random inputs never wake")
    add(
        "--liberty",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="your own cell library; repeat it for each file",
    )
    add("--dont-use", action="append", default=[], metavar="PATTERN", help="its cells to avoid")
    args = parser.parse_intermixed_args(argv)
    if args.latency < 0:
        parser.error("--latency must be 0 or more")
    try:
        parameters = {name: int(text, 0) for name, text in _pairs(args.parameter, "").items()}
    except ValueError:
        parser.error(f"Each -P takes NAME=INTEGER, not {' '.join(args.parameter)}")
    require_tools("yosys", "iverilog", "cc")
    cache = UserCache()
    design = init_design(
        args.files,
        args.out,
        cache,
        top=args.top,
        latency=args.latency,
        may_be_late=args.may_be_late,
        include_dirs=args.include,
        defines=_pairs(args.define, "1"),
        parameters=parameters,
        clock=args.clock,
        reset=args.reset,
        testbench=args.testbench,
        liberty=args.liberty,
        dont_use=args.dont_use,
    )
    reset = "none"
    if design.reset:
        kind = "asynchronous" if design.reset.asynchronous else "synchronous"
        reset = (
            f"{design.reset.name} ({kind}, active {'low' if design.reset.active_low else 'high'})"
        )
    print(f"Top: {design.top}. Clock: {design.clock or 'none'}. Reset: {reset}.")
    if design.liberty:
        name = users_technology(design, cache).name
        print(f"Library: {name}. Target: {design.target_mhz:,g} MHz.")
    print(f"Up to {design.max_latency} cycles of latency may be added.")
    if args.testbench:
        rows = len(design.stimulus.strip().splitlines()) - 1
        print(f"The stimulus has all {rows:,} rows that {args.testbench} gives.")
    if names := sorted({register.name for register in protected_in_baseline(design, cache)}):
        print(f"Kept as they are, unless under free_registers: {', '.join(names)}.")
    print(f"Read {args.out / 'design.yaml'}, then run:")
    print(f"  {command('optimize', args.out, '--out', args.out / 'faster')}")
    return 0


def _pairs(items: list[str], default: str) -> dict[str, str]:
    parts = (item.partition("=") for item in items)
    return {name: text if equals else default for name, equals, text in parts}
