"""Whatever stops a run early also says how to go on with it."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evoharness.errors import UsageError
from evoharness.runs.suite import StopRun


def command(*words: str | Path) -> str:
    """A command to paste, spelt the way in which this one was started."""
    script = Path(sys.argv[0]).name == "evoharness"
    program = [sys.argv[0]] if script else [sys.executable, "-m", "evoharness"]
    return shlex.join([short(Path(program[0])), *program[1:], *map(str, words)])


def short(path: Path) -> str:
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    hint = f"Nothing that was finished is lost. To go on: {command('resume', folder.absolute())}"
    try:
        yield
    except KeyboardInterrupt:
        print(f"\n{hint}", file=sys.stderr)
        raise
    except StopRun as stop:
        raise UsageError(f"The run stopped: {stop}\n{hint}") from stop
