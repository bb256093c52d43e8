"""How a suite prepares and finishes its own run, with defaults for one that only has trials."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from evoharness.errors import UsageError
from evoharness.runs.suite import Genome, Result, Suite, Task
from evoharness.settings.config import building, constructor
from evoharness.suites.outputs import Results
from evoharness.suites.setup import Setup, Versions


@dataclass(frozen=True)
class Needs:
    """What a suite takes from the run."""

    arguments: Mapping[str, object] = field(default_factory=dict)
    """For its constructor, beside the keys under `suite`."""
    versions: Versions = dict
    uses_flow: bool = False
    results: Results = field(default_factory=Results)
    """What its `finish` writes, through `Setup.outputs`."""


class BaseSuite(ABC):
    tasks: Sequence[Task]
    tools: Mapping[str, str] = {}
    """Versions and hashes of what the tasks are made of. A run resumes only with the same."""
    inert_genes: Collection[str] = ()
    provides: Collection[str] = ()
    """The `needs` of genes and objectives that this suite meets."""
    left_out: Mapping[str, str] = {}
    """Problems that cannot be scored here, each with the reason."""
    jobs_per_trial = 1
    """About how often a trial asks the agent, for the estimate of what a run costs."""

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

    def __init__(self, suite: Suite) -> None:
        self._suite, self.tasks = suite, list(getattr(suite, "tasks", ()))
        if not callable(getattr(suite, "run", None)) or not self.tasks:
            raise UsageError("A suite needs a `run` method and at least one task in `tasks`.")
        self.tools = getattr(suite, "tools", {})
        self.inert_genes = getattr(suite, "inert_genes", ())
        self.left_out = getattr(suite, "left_out", {})

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        return self._suite.run(genome, task, seed)


def prepare_suite(setup: Setup, given: Suite | None) -> tuple[Needs, Callable[[], BaseSuite]]:
    """What the suite needs, and how to build it: the `given` one, or the one in the settings."""
    if isinstance(given, BaseSuite):
        return given.prepare(setup), lambda: given
    if given is not None:
        return Needs(), partial(PlainSuite, given)
    target = setup.config.suite["_target_"]
    if target is None:
        raise UsageError(
            "This run's suite is not named by suite._target_. Give it as an object, in Python: "
            "evolve(MySuite()), or resume(folder, MySuite())."
        )
    what = f"the suite {target}"
    with building(what):
        make = constructor(setup.config.suite)
    kind, needs = make.func, Needs()
    if isinstance(kind, type) and issubclass(kind, BaseSuite):
        needs = kind.prepare(setup)
    with building(what):
        inspect.signature(kind).bind(*make.args, **make.keywords, **needs.arguments)

    def build() -> BaseSuite:
        with building(what):
            suite = make(**needs.arguments)
            return suite if isinstance(suite, BaseSuite) else PlainSuite(suite)

    return needs, build
