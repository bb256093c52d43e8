"""Evolves the harness around an agent that does hardware work."""

from importlib import import_module
from typing import TYPE_CHECKING

from evoharness.errors import UsageError
from evoharness.runs.suite import Result, StopRun, Task

__all__ = [
    "Result", "StopRun", "Task", "UsageError", "check", "evolve", "open_run", "optimize", "resume",
]  # fmt: skip

if TYPE_CHECKING:
    from evoharness.analysis.run import open_run
    from evoharness.api import check, evolve, optimize, resume
else:

    def __getattr__(name: str) -> object:
        """Import on first use, so that workers and `--help` start quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'evoharness' has no attribute {name!r}")
        module = "analysis.run" if name == "open_run" else "api"
        return getattr(import_module(f"evoharness.{module}"), name)
