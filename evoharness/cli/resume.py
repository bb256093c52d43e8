"""`resume`: goes on with a run, or with an `optimize`, from its journal."""

from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser

from evoharness.assembly.resume import resume_run
from evoharness.cli.arguments import Parser
from evoharness.cli.config import plain_errors, quoted
from evoharness.cli.terminal import showing


def main(argv: list[str]) -> int:
    parser = Parser("resume", "Limits count from the run's first start.")
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_overrides("limits.trials=800; also workers, calls, cache_dir and executor.address")
    args = parser.parse_intermixed_args(argv)
    changes: dict[str, object] = {}
    for override in args.overrides:
        key, _, text = override.partition("=")
        if not text:
            parser.error(f"{override} has no value")
        with plain_errors():
            parsed = OverridesParser.create().parse_overrides([quoted(override)])[0]
        if parsed.is_sweep_override():
            parser.error(f"{override} has several values")
        changes[key] = parsed.value()
    with showing(args.run) as display:
        resume_run(args.run, changes, display)
    return 0
