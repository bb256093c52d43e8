"""`resume`: goes on with a run, or with an `optimize`, from its journal."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from evoharness.cli import evolve
from evoharness.cli.arguments import Parser
from evoharness.cli.config import Config, Section, plain_errors
from evoharness.declared import parse
from evoharness.errors import UsageError
from evoharness.runs.journal import read_header
from evoharness.suites.timing.progress import OPTIMIZE_JOURNAL, stored_config

_CHANGEABLE = ("limits.", "workers=", "cache_dir=", "executor.address=")


def main(argv: list[str]) -> int:
    parser = Parser("resume", "Limits count from the run's first start.")
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_overrides("limits.trials=800; also workers, cache_dir and executor.address")
    args = parser.parse_intermixed_args(argv)
    folder: Path = args.run.absolute()
    optimizing = (folder / OPTIMIZE_JOURNAL).is_file()
    if optimizing:
        stored = stored_config(folder)
    elif (folder / evolve.LAUNCH).is_file():
        stored = json.loads((folder / evolve.LAUNCH).read_bytes())
    else:
        stored = read_header(folder)["config"]
    config = parse(Config, _changed(stored, args.overrides))
    if Path(config.working_dir).is_dir():
        os.chdir(config.working_dir)
    if optimizing:
        from evoharness.cli import optimize

        optimize.run(config, folder)
    else:
        evolve.run(config, folder)
    return 0


def _changed(stored: Section, overrides: list[str]) -> Section:
    for override in overrides:
        key, _, text = override.partition("=")
        if not override.startswith(_CHANGEABLE) or not text:
            raise UsageError(
                f"Cannot resume with {override}: a changed {key} would make the trials so far "
                "incomparable. Only limits.*, workers, cache_dir and executor.address may change."
            )
        with plain_errors():
            value: Any = OmegaConf.from_dotlist([f"value={text}"]).value
        if key == "cache_dir" and value:
            value = str(Path(text).expanduser().absolute())
        section, _, name = key.rpartition(".")
        stored.get(section, stored)[name] = value
    return stored
