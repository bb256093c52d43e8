"""What a run is assembled from: the cache, the flows, the agents and the workers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from evoharness.agents.team import Team
from evoharness.display import Display
from evoharness.eda_flow.cache import Cache, UserCache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.timing import Flow
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.files import Outputs
from evoharness.runs.executors.local import LocalPool
from evoharness.runs.history import History
from evoharness.settings.config import Config, OptimizeConfig, Section, building, constructor

if TYPE_CHECKING:
    from evoharness.runs.executors.dask import DaskPool

T = TypeVar("T")
Versions = Callable[[], dict[str, str]]
"""Checks the tools of the machine on which it is called, and returns their versions."""


@dataclass(frozen=True)
class Setup:
    """Each part is built from the settings when it is first used."""

    config: Config
    folder: Path = Path()
    display: Display = field(default_factory=Display)
    technology: Technology = NANGATE45

    @property
    def outputs(self) -> Outputs:
        """All that a run leaves in its folder, beside its journal, is written through this."""
        return Outputs(self.folder, "run")

    @cached_property
    def cache(self) -> Cache:
        if self.config.cache_dir is None:
            return UserCache(self.config.cache_gb)
        return Cache(Path(self.config.cache_dir).expanduser().absolute(), self.config.cache_gb)

    @cached_property
    def flow(self) -> Flow:
        return self._flow(self.config.flow)

    @cached_property
    def signoff_flow(self) -> Flow:
        return self._flow(self.config.signoff.flow)

    @cached_property
    def team(self) -> Team:
        config = self.config
        others = (config.suite.get("path"), config.search.prior, config.agent.get("replay"))
        hidden = [Path(str(path)).expanduser().absolute() for path in others if path]
        # In a container, a project often lies among the system's files.
        hidden += [
            self.cache.folder,
            *[Path(config.working_dir)] * config.working_dir.startswith("/usr/"),
        ]
        return Team(config.agent, self.folder, config.limits.usd, hidden)

    def at_a_time(self, *, uses_agent: bool) -> int:
        """Of the trials. A cluster's worker takes one, so there they are as many as `workers`."""
        waits = uses_agent and self.team.agent and self.config.executor.name == "local"
        return (self.config.calls if waits else None) or self.config.workers

    def prepare_eda(self, *designs: Design) -> Versions:
        """Check that the gate, the flow and any sign-off can run here, on these designs."""
        for design in designs:
            if self.config.signoff.designs:
                self.signoff_flow.technology_for(design)
            self.flow.technology_for(design).load_catalogue()
        _eda_versions(self.flow)
        if self.config.signoff.designs:
            self.signoff_flow.prepare()
        return partial(_eda_versions, self.flow)

    def pool(
        self, function: Callable[..., T], versions: Versions, calls: int | None = None
    ) -> LocalPool[T] | DaskPool[T]:
        executor, workers = self.config.executor, self.config.workers
        minutes = self.config.limits.trial_minutes
        if executor.name == "local":
            return LocalPool(function, workers, calls=calls, minutes=minutes)
        from evoharness.runs.executors.dask import DaskPool

        return DaskPool(
            function,
            workers,
            address=executor.address,
            versions=versions,
            stays=self.team.account,
            minutes=minutes,
        )

    def show_progress(
        self, status: str, history: History, trials: int, elapsed_s: float, done: float = 0.0
    ) -> None:
        """`done` is the share of its own work, for a run that does not go on to a limit."""
        cpu_s, usd = history.spent_cpu_s, self.team.spent_usd(history.cost_usd)
        share = self.config.limits.share_used(trials, elapsed_s, cpu_s, usd)
        self.display.progress(min(1, max(share, done)), f"{status}, {cpu_s:,.0f} CPU-s, ${usd:.2f}")

    def _flow(self, section: Section) -> Flow:
        settings = {key: value for key, value in section.items() if key != "name"}
        with building("the flow"):
            flow: Flow = constructor(settings)(cache=self.cache, technology=self.technology)
        return flow


@dataclass(frozen=True)
class OptimizeSetup(Setup):
    config: OptimizeConfig


def _eda_versions(flow: Flow) -> dict[str, str]:
    gate = require_tools("yosys", "iverilog", "cc")
    # The compiler only builds the gate's simulator, so its version changes no result.
    del gate["cc"]
    return gate | flow.prepare()
