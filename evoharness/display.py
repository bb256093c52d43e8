"""How a run tells its user what is happening, without printing anything itself."""

import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


def silent(*_: object) -> None:
    """Shows nothing."""


@dataclass(frozen=True)
class Display:
    say: Callable[[str], object] = silent
    progress: Callable[[float, str], object] = silent
    """Takes the share of the nearest limit that is used, and one line on the state of the run."""


def command(*words: str | Path) -> str:
    """A command to paste, spelt the way in which this one was started."""
    script = Path(sys.argv[0]).name == "evoharness"
    program = [sys.argv[0]] if script else [sys.executable, "-m", "evoharness"]
    return shlex.join([short(Path(program[0])), *program[1:], *map(str, words)])


def short(path: Path) -> str:
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
