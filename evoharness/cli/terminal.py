"""Shows a run on the terminal: its lines, a progress bar, and how to go on if it stops early."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from evoharness.display import Display, command
from evoharness.errors import UsageError
from evoharness.runs.suite import StopRun

_LOG_EVERY_S = 30


class _Terminal:
    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None
        self._started_s = time.monotonic()

    def say(self, text: str) -> None:
        self.close()
        print(text, flush=True)

    def progress(self, share: float, status: str) -> None:
        if self._bar is None:
            self._bar = tqdm(
                total=1.0,
                bar_format="{percentage:3.0f}%|{bar:12}| {desc}",
                mininterval=0.2 if sys.stderr.isatty() else _LOG_EVERY_S,
                maxinterval=_LOG_EVERY_S,
                miniters=0,
            )
        elapsed = tqdm.format_interval(time.monotonic() - self._started_s)
        self._bar.set_description_str(f"{elapsed} {status}", refresh=False)
        self._bar.update(share - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


@contextmanager
def showing(folder: Path) -> Iterator[Display]:
    hint = f"Nothing that was finished is lost. To go on: {command('resume', folder.absolute())}"
    try:
        with closing(_Terminal()) as terminal:
            yield Display(terminal.say, terminal.progress)
    except KeyboardInterrupt:
        print(f"\n{hint}", file=sys.stderr)
        raise
    except StopRun as stop:
        raise UsageError(f"The run stopped: {stop}\n{hint}") from stop
