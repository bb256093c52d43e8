"""Hands `+experiment=NAME` to Hydra, for one run or a sweep."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from evoharness.cli.config import CONF, plain_errors, quoted, resolved
from evoharness.cli.main import complain, experiments
from evoharness.cli.terminal import showing
from evoharness.cli.user_configs import read_with_our_loader
from evoharness.errors import UsageError
from evoharness.settings.config import Config, settle


def launch(argv: list[str]) -> None:
    # Hydra would otherwise print its own account of an error, and exit 1.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    read_with_our_loader()
    # Hydra takes its overrides only side by side, with no option among them.
    overrides = [word for word in argv if re.match(r"~|[^-].*=", word)]
    sys.argv[1:] = [*map(quoted, overrides), *(word for word in argv if word not in overrides)]
    with plain_errors():
        hydra.main(f"pkg://{CONF}", "config", version_base="1.3")(_job)()


def _job(composed: DictConfig) -> None:
    from evoharness.assembly.search import start_search

    job = HydraConfig.get()
    folder = Path(job.runtime.output_dir)
    try:
        if composed.suite.get("_target_") is None:
            raise UsageError(
                f"Choose what to run with +experiment=NAME, one of {', '.join(experiments())}. "
                "With custom, name your suite too: suite._target_=my_module.MySuite"
            )
        with plain_errors():
            config = settle(Config, resolved(composed), job.overrides.task)
        with showing(folder) as display:
            start_search(config, folder, display)
    except (UsageError, OSError) as error:
        # In a sweep Hydra goes on with the other jobs, and then says which one failed.
        if job.mode == RunMode.MULTIRUN:
            raise
        raise SystemExit(complain(error)) from None
    finally:
        # Hydra made the folder before anything was checked; this fails unless it is empty.
        with suppress(OSError):
            folder.rmdir()


class WriteComparison(Callback):
    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        from evoharness.analysis.report.page import write_report

        print(f"Comparison of the sweep: {write_report([Path(config.hydra.sweep.dir)])}")
