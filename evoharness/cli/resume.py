"""`resume`: goes on with a run, or with an `optimize`, from its journal."""

from pathlib import Path

from omegaconf import OmegaConf

from evoharness.assembly.resume import resume_run
from evoharness.cli.arguments import Parser
from evoharness.cli.config import plain_errors
from evoharness.cli.terminal import showing


def main(argv: list[str]) -> int:
    parser = Parser("resume", "Limits count from the run's first start.")
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_overrides("limits.trials=800; also workers, cache_dir and executor.address")
    args = parser.parse_intermixed_args(argv)
    changes = {}
    for override in args.overrides:
        key, _, text = override.partition("=")
        if not text:
            parser.error(f"{override} has no value")
        with plain_errors():
            value = OmegaConf.from_dotlist([f"value={text}"]).value
        changes[key] = text if key == "cache_dir" and value else value
    with showing(args.run) as display:
        resume_run(args.run, changes, display)
    return 0
