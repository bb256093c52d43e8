"""How a suite prepares and finishes its own run, with defaults for one that only has trials."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from evoharness.errors import UsageError
from evoharness.runs.suite import Genome, Result, Suite, Task
from evoharness.search.improving import Improving
from evoharness.settings.config import building, constructor
from evoharness.suites.outputs import Results
from evoharness.suites.setup import Setup, Versions
from evoharness.suites.trial_agent import TrialAgent

GivenSuite = Suite | type[Suite]
"""A class is built by the run, and so can be given its agent."""


@dataclass(frozen=True)
class Needs:
    """What a suite takes from the run."""

    arguments: Mapping[str, object] = field(default_factory=dict)
    """For its constructor, beside the keys under `suite`."""
    versions: Versions = dict
    uses_flow: bool = False
    uses_agent: bool = False
    results: Results = field(default_factory=Results)
    """What its `finish` writes, through `Setup.outputs`."""


class BaseSuite(ABC):
    tasks: Sequence[Task]
    description = ""
    """The agent's job, for the proposer."""
    tools: Mapping[str, str] = {}
    """Versions and hashes of what the tasks are made of. A run resumes only with the same."""
    inert_genes: Collection[str] = ()
    provides: Collection[str] = ()
    """The `needs` of genes and objectives that this suite meets."""
    left_out: Mapping[str, str] = {}
    """Problems that cannot be scored here, each with the reason."""
    jobs_per_trial = 1
    """About how often a trial asks the agent, for the estimate of what a run costs."""
    improving: Improving | None = None

    @classmethod
    def prepare(cls, setup: Setup) -> Needs:
        """Check what is quick to check. The constructor comes later, and may take minutes."""
        return Needs()

    @abstractmethod
    def run(self, genome: Genome, task: Task, seed: int) -> Result: ...

    def finish(self, setup: Setup) -> Mapping[str, object]:
        """Write and tell the suite's own results, and return its fields of `summary.json`."""
        return {}


class PlainSuite(BaseSuite):
    """A user's own suite, which needs no more than `tasks` and `run`."""

    def __init__(self, suite: Suite, agent: TrialAgent | None = None) -> None:
        self._agent, self.description = agent, getattr(suite, "description", "")
        self.jobs_per_trial = getattr(suite, "jobs_per_trial", 1)
        self._suite, self.tasks = suite, list(getattr(suite, "tasks", ()))
        if not callable(getattr(suite, "run", None)) or not self.tasks:
            raise UsageError("A suite needs a `run` method and at least one task in `tasks`.")
        self.tools = getattr(suite, "tools", {})
        self.inert_genes = getattr(suite, "inert_genes", ())
        self.left_out = getattr(suite, "left_out", {})

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        trial = partial(self._suite.run, genome, task, seed)
        return self._agent.run(trial, genome, task, seed) if self._agent else trial()


def prepare_suite(setup: Setup, given: GivenSuite | None) -> tuple[Needs, Callable[[], BaseSuite]]:
    """What the suite needs, and how to build it: the `given` one, or the one in the settings."""
    if isinstance(given, BaseSuite):
        return given.prepare(setup), lambda: given
    if given is not None and not isinstance(given, type):
        return Needs(), partial(PlainSuite, given)
    section = setup.config.suite
    if given is None and section["_target_"] is None:
        raise UsageError(
            "This run's suite is not named by suite._target_. Give it in Python: "
            "evolve(MySuite()), or resume(folder, MySuite())."
        )
    what = f"the suite {given.__name__ if given else section['_target_']}"
    with building(what):
        settings = {key: value for key, value in section.items() if key != "_target_"}
        make = partial(given, **settings) if given else constructor(section)
    kind, needs, agent = make.func, Needs(), None
    if isinstance(kind, type) and issubclass(kind, BaseSuite):
        needs = kind.prepare(setup)
    elif _asks_for_the_agent(make, has_agent=setup.team.agent is not None):
        agent = TrialAgent(setup.team.required_agent(what.replace("the", "The", 1)))
        needs = Needs({"agent": agent}, uses_agent=True)
    with building(what):
        inspect.signature(kind).bind(*make.args, **make.keywords, **needs.arguments)

    def build() -> BaseSuite:
        with building(what):
            suite = make(**needs.arguments)
            return suite if isinstance(suite, BaseSuite) else PlainSuite(suite, agent)

    return needs, build


def _asks_for_the_agent(make: partial[Any], *, has_agent: bool) -> bool:
    parameter = inspect.signature(make.func).parameters.get("agent")
    if parameter is None or "agent" in make.keywords:
        return False
    return parameter.default is parameter.empty or (has_agent and parameter.default is None)
