"""Builds the suite that the settings name, giving the bundled ones what they work with."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from evoharness.cli.config import Config
from evoharness.cli.eda import make_cache, make_flow, prepare_eda
from evoharness.cli.models import Models
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.errors import UsageError
from evoharness.runs.suite import Suite

BUNDLED = "evoharness.suites."
TIMING = "evoharness.suites.timing.suite.TimingSuite"
RTL_TASKS = "evoharness.suites.rtl_tasks.suite.RtlTasksSuite"


@dataclass(frozen=True)
class Ready:
    """A suite whose tools are there. Building it may take minutes, as it measures its tasks."""

    build: Callable[[], Suite]
    versions: Callable[[], dict[str, str]] = dict
    """Of the tools on the machine where it is called."""


def ready_suite(config: Config, models: Models) -> Ready:
    target = str(config.suite["_target_"])
    if target == TIMING:
        cache = make_cache(config)
        flow = make_flow(config.flow, cache)
        prepare_eda(flow)
        if config.signoff.designs:
            make_flow(config.signoff.flow, cache).prepare()
        given = {"designer": models.designer(), "flow": flow, "workers": config.workers}
        return Ready(_builder(config, cache=cache, **given), partial(prepare_eda, flow))
    if not target.startswith(BUNDLED):
        return Ready(_builder(config))
    if models.agent is None:
        raise UsageError(
            f"The {config.experiment} experiment needs agent=claude or agent=command: "
            "the default agent, rewriter, only speeds designs up."
        )
    simulator = partial(require_tools, "iverilog") if target == RTL_TASKS else dict
    return Ready(_builder(config, agent=models.agent, cache=make_cache(config)), simulator)


def _builder(config: Config, **given: Any) -> Callable[[], Suite]:
    target = config.suite["_target_"]
    try:
        make = instantiate(config.suite, _partial_=True, _convert_="all")
        inspect.signature(make.func).bind(**make.keywords, **given)
    except (InstantiationException, TypeError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise UsageError(f"Cannot make the suite {target}: {cause}") from error

    def build() -> Suite:
        try:
            suite: Suite = make(**given)
            if not callable(suite.run) or not list(suite.tasks):
                raise ValueError("a suite needs a `run` method and at least one task in `tasks`")
        except UsageError:
            raise
        except Exception as error:
            kind = type(error).__name__
            raise UsageError(f"Cannot make the suite {target}: {kind}: {error}") from error
        return suite

    return build
