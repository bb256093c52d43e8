"""Hands `+experiment=NAME` to Hydra, for one run or a sweep."""

import os
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, read_write

from evoharness.analysis.report.destination import REPORT
from evoharness.cli.config import CONF, plain_errors, quoted, require_suite, resolved
from evoharness.cli.main import complain
from evoharness.cli.terminal import showing
from evoharness.cli.user_configs import read_with_our_loader
from evoharness.errors import UsageError
from evoharness.runs.journal import JOURNAL, first_row
from evoharness.settings.config import Config, settle


def launch(argv: list[str]) -> None:
    # Hydra would otherwise print its own account of an error, and exit 1.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    read_with_our_loader()
    # Hydra takes its overrides only side by side, with no option among them.
    overrides = [word for word in argv if re.match(r"~|[^-].*=", word)]
    options = [word for word in argv if word not in overrides]
    sweeping = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(argv))
    sys.argv[1:] = [*(quoted(override, sweeping) for override in overrides), *options]
    try:
        with plain_errors():
            hydra.main(f"pkg://{CONF}", "config", version_base="1.3")(_job)()
    except _JobFailed as failure:
        # Hydra raises the first failure once every job has had its turn.
        sweep, message = failure.args
        if any(map(first_row, sweep.rglob(JOURNAL))):
            _compare(sweep)
        raise UsageError(f"Not every job of the sweep finished. The first: {message}") from None


class _JobFailed(Exception):
    """Its arguments are the sweep's folder and what to tell the user."""


def _job(composed: DictConfig) -> None:
    from evoharness.assembly.search import start_search

    job = HydraConfig.get()
    folder = Path(job.runtime.output_dir)
    try:
        require_suite(composed.suite)
        with plain_errors():
            config = settle(Config, resolved(composed), job.overrides.task)
        with showing(folder) as display:
            start_search(config, folder, display)
    except Exception as error:
        expected = isinstance(error, UsageError | OSError)
        if job.mode == RunMode.MULTIRUN:
            cause = str(error) if expected else traceback.format_exc()
            message = f"job {job.job.num} ({' '.join(job.overrides.task)}): {cause}"
            print(f"evoharness: Failed: {message}", file=sys.stderr, flush=True)
            raise _JobFailed(Path(job.sweep.dir), message) from None
        if expected:
            raise SystemExit(complain(error)) from None
        raise
    finally:
        # Hydra made the folder before anything was checked; this fails unless it is empty.
        with suppress(OSError):
            folder.rmdir()


class Sweep(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        """Settle the folder now, or each job would fill in its own values of the swept keys."""
        with read_write(config), read_write(config.hydra):
            config.experiment = config.experiment or "sweep"
            folder = QuotedString(str(config.hydra.sweep.dir), Quote.single).with_quotes()
            config.hydra.overrides.hydra.append(f"hydra.sweep.dir={folder}")

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        _compare(Path(config.hydra.sweep.dir))


def _compare(sweep: Path) -> None:
    from evoharness.analysis.report.page import write_report

    print(f"Comparison of the sweep: {write_report([sweep], sweep / REPORT)}")
