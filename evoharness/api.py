"""The commands as functions, for a script or a notebook. docs/python.md has examples.

Each takes the command line's settings as keywords, with the same defaults. A run gives `log`
what the command would print. A mistake raises `UsageError`, and a run that cannot go on `StopRun`.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from evoharness.analysis.run import Run
from evoharness.assembly.check import Checked, check_file
from evoharness.assembly.evaluate import Named, for_evaluation
from evoharness.assembly.optimize import run_optimize
from evoharness.assembly.resume import resume_run
from evoharness.assembly.search import start_search
from evoharness.display import Display, silent
from evoharness.errors import UsageError
from evoharness.runs.suite import text_id
from evoharness.settings.config import Config, OptimizeConfig, settle
from evoharness.settings.design_names import resolve_design
from evoharness.settings.keywords import Place, Settings, compose, default_run_dir, dotted, plain
from evoharness.suites.base import GivenSuite
from evoharness.suites.setup import OptimizeSetup

Log = Callable[[str], object]


def evolve(
    experiment: str | GivenSuite,
    /,
    *,
    run_dir: Place | None = None,
    log: Log = silent,
    **settings: Unpack[Settings],
) -> Run:
    """Evolve harnesses for a bundled experiment, by name, or for your own suite."""
    config, suite = _configured(experiment, settings)
    return _started(config, suite, run_dir, log)


def evaluate(
    experiment: str | GivenSuite,
    genomes: Sequence[Named],
    /,
    *,
    trials: int = 5,
    run_dir: Place | None = None,
    log: Log = silent,
    **settings: Unpack[Settings],
) -> Run:
    """Score each of `genomes` on every task. The table is `summary["evaluation"]`."""
    if isinstance(genomes, str | PathLike | Mapping):
        raise UsageError("evaluate takes a list of harnesses, such as ['seed', 'runs/example'].")
    config, suite = _configured(experiment, settings)
    return _started(for_evaluation(config, genomes, trials), suite, run_dir, log)


def optimize(
    design: Place,
    out: Place,
    *,
    run: Place | None = None,
    log: Log = silent,
    **settings: Unpack[Settings],
) -> Run:
    """Speed one design up, leaving `best.v` in `out`. Called again, it goes on."""
    values, overrides = compose(settings, "optimize")
    folder = Path(out).absolute()
    named = {"design": resolve_design(design, folder), "run": run}
    config = settle(OptimizeConfig, values | plain(named), overrides)
    run_optimize(OptimizeSetup(config, folder, Display(log)))
    return Run(folder)


def resume(
    folder: Place,
    own_suite: GivenSuite | None = None,
    /,
    *,
    log: Log = silent,
    **changes: Unpack[Settings],
) -> Run:
    """Go on with a stopped or finished run. One that was given a suite object needs it again."""
    folder = Path(folder).absolute()
    resume_run(folder, dotted(plain(changes)), Display(log), own_suite)
    return Run(folder)


def check(design: Place, file: Place, **settings: Unpack[Settings]) -> Checked:
    """Put one file through the full gate, then time it."""
    return check_file(settle(Config, *compose(settings)), design, Path(file))


def _configured(
    experiment: str | GivenSuite, settings: Settings
) -> tuple[Config, GivenSuite | None]:
    name, suite = (experiment, None) if isinstance(experiment, str) else ("custom", experiment)
    is_built = suite is not None and not isinstance(suite, type)
    if is_built and "suite" in settings:
        raise UsageError("suite= is for a bundled experiment: your own suite is already built.")
    values, overrides = compose(settings, f"experiment/{name}")
    # The overrides are what tells one setting of a sweep from another.
    if is_built:
        tasks = text_id(repr(getattr(suite, "tasks", None)))[:6]
        overrides.append(f"suite={type(suite).__name__}-{tasks}")
    elif isinstance(suite, type):
        overrides.append(f"suite={suite.__name__}")
    return settle(Config, values, [f"+experiment={name}", *overrides]), suite


def _started(config: Config, suite: GivenSuite | None, run_dir: Place | None, log: Log) -> Run:
    folder = Path(run_dir or default_run_dir(config.experiment)).absolute()
    start_search(config, folder, Display(log), suite)
    return Run(folder)
