"""Goes on with any run, from the settings that it stored."""

import json
import sys
from collections.abc import Mapping
from contextlib import chdir, nullcontext
from pathlib import Path

from evoharness.assembly.optimize import run_optimize
from evoharness.assembly.search import LAUNCH, run_search
from evoharness.declared import parse
from evoharness.display import Display
from evoharness.errors import UsageError
from evoharness.runs.history import read_history
from evoharness.runs.rows import OPTIMIZE
from evoharness.settings.config import Config, OptimizeConfig
from evoharness.suites.base import GivenSuite
from evoharness.suites.optimize.migration import migrate
from evoharness.suites.setup import OptimizeSetup, Setup


def resume_run(
    folder: Path, changes: Mapping[str, object], display: Display, suite: GivenSuite | None = None
) -> None:
    """`changes` has dotted keys, such as `limits.trials`."""
    folder = folder.absolute()
    migrate(folder)
    try:
        stored = read_history(folder).config
    except UsageError:
        if not (folder / LAUNCH).is_file():
            raise
        stored = json.loads((folder / LAUNCH).read_bytes())
    free = ["workers", "calls", "cache_dir", "executor.address"]
    if stored.get("experiment") == OPTIMIZE:
        # It judges its designs again, and compares no trials.
        free.insert(0, "accept")
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        if section != "limits" and key not in free:
            raise UsageError(
                f"Cannot resume with {key}={value}: a changed {key} would make the trials so far "
                f"incomparable. Only limits.*, {', '.join(free[:-1])} and {free[-1]} may change."
            )
        if key == "cache_dir" and value:
            value = str(Path(str(value)).expanduser().absolute())
        stored.get(section, stored)[name] = value
    config = parse(Config, stored)
    home = Path(config.working_dir)
    if str(home) not in sys.path:
        sys.path.append(str(home))
    with chdir(home) if home.is_dir() and home != Path.cwd() else nullcontext():
        if config.experiment == OPTIMIZE:
            run_optimize(OptimizeSetup(parse(OptimizeConfig, stored), folder, display))
        else:
            run_search(Setup(config, folder, display), suite)
