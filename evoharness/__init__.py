"""Evolves the harness around an agent that does hardware work."""

from importlib import import_module
from typing import TYPE_CHECKING

from evoharness.errors import UsageError
from evoharness.runs.suite import Result, StopRun, Task, text_id

__all__ = [
    "Job", "Result", "StopRun", "Task", "Tool", "UsageError",
    "check", "evaluate", "evolve", "open_run", "optimize", "resume", "text_id",
]  # fmt: skip

if TYPE_CHECKING:
    from evoharness.agents.backends.job import Job, Tool
    from evoharness.analysis.run import open_run
    from evoharness.api import check, evaluate, evolve, optimize, resume
else:

    def __getattr__(name: str) -> object:
        """Import on first use, so that workers and `--help` start quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'evoharness' has no attribute {name!r}")
        homes = {
            "open_run": "analysis.run",
            "Job": "agents.backends.job",
            "Tool": "agents.backends.job",
        }
        module = homes.get(name, "api")
        return getattr(import_module(f"evoharness.{module}"), name)
