"""`init`: a design folder for the user's own RTL."""

import re
from pathlib import Path

from evoharness.cli.arguments import Parser
from evoharness.display import command
from evoharness.eda_flow.cache import UserCache
from evoharness.eda_flow.frontend.constrained import constraints_of, fixed_in_baseline
from evoharness.eda_flow.frontend.cuts.cut import describe_cuts
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.frontend.reading.choice import sleeping_blocks
from evoharness.eda_flow.frontend.sources.file_lists import FileList
from evoharness.eda_flow.frontend.sources.joined import baseline_source
from evoharness.eda_flow.frontend.synchronisers import protected_in_baseline
from evoharness.eda_flow.gate.hazards import baseline_hazards
from evoharness.eda_flow.intake.folder import init_design
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.technology.users import users_technology
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.errors import UsageError

_PREFIXES = {"b": "0b", "o": "0o", "h": "0x", "d": ""}


def main(argv: list[str]) -> int:
    parser = Parser("init")
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE.v")
    add("-f", dest="lists", type=Path, action="append", default=[], metavar="LIST.f")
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
    add("-P", "--parameter", action="append", default=[], metavar="NAME=VALUE")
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
    add("--sdc", type=Path, metavar="FILE", help="clocks, I/O delays, false and multicycle paths")
    args = parser.parse_intermixed_args(argv)
    if args.latency < 0:
        parser.error("--latency must be 0 or more")
    parameters = {name: _value(name, text) for name, text in _pairs(args.parameter, "").items()}
    listed = FileList()
    for listing in args.lists:
        listed.read(listing)
    listed.files += args.files
    listed.add_library_files()
    if not listed.files:
        parser.error("name the design's files, or a list of them with -f")
    require_tools("yosys", "iverilog", "cc")
    cache = UserCache()
    design = init_design(
        listed.files,
        args.out,
        cache,
        top=args.top,
        latency=args.latency,
        may_be_late=args.may_be_late,
        include_dirs=args.include + listed.include_dirs,
        defines=listed.defines | _pairs(args.define, "1"),
        parameters=parameters,
        clock=args.clock,
        reset=args.reset,
        testbench=args.testbench,
        liberty=args.liberty,
        dont_use=args.dont_use,
        sdc=args.sdc,
        default_technology=NANGATE45,
    )
    reset = "none"
    if design.reset:
        kind = "asynchronous" if design.reset.asynchronous else "synchronous"
        reset = (
            f"{design.reset.name} ({kind}, active {'low' if design.reset.active_low else 'high'})"
        )
    print(f"Top: {design.top}. Clock: {design.clock or 'none'}. Reset: {reset}.")
    if design.liberty or design.sdc:
        name = (users_technology(design, cache) if design.liberty else NANGATE45).name
        print(f"Library: {name}. Target: {design.target_mhz:,g} MHz.")
    for note in constraints_of(design, cache).notes:
        print(f"Warning: {note}")
    cuts = elaborate_baseline(design, cache).cuts
    for line in describe_cuts(cuts):
        print(f"Left alone: {line}.")
    if design.max_latency < args.latency:
        print("No latency may be added, since the pins of what is left alone cannot wait.")
    else:
        print(f"Up to {design.max_latency} cycles of latency may be added.")
    for warning in sleeping_blocks(design, cache) + baseline_hazards(design, cache):
        print(f"Warning: {baseline_source(design).locate(warning)}")
    if args.testbench:
        rows = len(design.stimulus.strip().splitlines()) - 1
        print(f"The stimulus has all {rows:,} rows that {args.testbench} gives.")
    if fixed := fixed_in_baseline(design, cache):
        print(f"Kept as they are, for the SDC's false and multicycle paths: {', '.join(fixed)}.")
    if names := sorted({r.name for r in protected_in_baseline(design, cache)} - {*fixed}):
        print(f"Kept as they are, unless under free_registers: {', '.join(names)}.")
    print(f"Read {args.out / 'design.yaml'}, then run:")
    print(f"  {command('optimize', args.out, '--out', args.out / 'faster')}")
    return 0


def _value(name: str, text: str) -> int | str:
    """A number as Python or Verilog writes it, or a string in double quotes."""
    if found := re.fullmatch(r'"(.*)"', text):
        return found[1]
    try:
        return int(re.sub(r"(?i)^\d*'([bohd])", lambda base: _PREFIXES[base[1].lower()], text), 0)
    except ValueError:
        raise UsageError(
            f"-P {name} needs an integer, or a string in quotes: -P '{name}=\"{text}\"'"
        ) from None


def _pairs(items: list[str], default: str) -> dict[str, str]:
    parts = (item.partition("=") for item in items)
    return {name: text if equals else default for name, equals, text in parts}
