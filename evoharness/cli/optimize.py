"""`optimize`: the design loop on one design."""

from pathlib import Path

from evoharness.assembly.optimize import run_optimize
from evoharness.cli.arguments import Parser
from evoharness.cli.config import composed
from evoharness.cli.terminal import showing
from evoharness.settings.config import OptimizeConfig, settle
from evoharness.settings.design_names import resolve_design
from evoharness.suites.setup import OptimizeSetup


def main(argv: list[str]) -> int:
    parser = Parser(
        "optimize", "The same command again, or `resume DIR`, goes on where it stopped."
    )
    parser.add_design()
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--run", type=Path, help="use this run's answer, or what `export` wrote")
    parser.add_overrides("limits.minutes=5, optimize.target_mhz=1500, optimize.max_area_um2=9000")
    args = parser.parse_intermixed_args(argv)
    named = {"design": resolve_design(args.design, args.out), "run": args.run and str(args.run)}
    config = settle(OptimizeConfig, composed(args.overrides, "optimize") | named, args.overrides)
    with showing(args.out) as display:
        run_optimize(OptimizeSetup(config, args.out, display))
    return 0
