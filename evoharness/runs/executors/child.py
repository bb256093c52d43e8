"""A process that holds one function and calls it on request, and dies with its parent.

The standard pools do not fit: one crash breaks all their workers, their workers outlive a
kill -9, and they cannot be started from inside a Dask worker.
"""

import io
import math
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from evoharness.errors import UsageError
from evoharness.garbage import collect_rarely
from evoharness.runs.executors.turns import taking_a_turn
from evoharness.runs.suite import Stuck

Forward = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]

_POLL_S = 0.25
_START_MINUTES = 10.0


class WorkerLost(Exception):
    """The process ended in the middle of a call."""


def pack(function: Callable[..., Any], stays: object = None) -> bytes:
    """Pickle `function`. Inside it, `stays` becomes a stand-in whose method calls come back."""

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> str | None:
            return "stays" if stays is not None and value is stays else None

    packed = io.BytesIO()
    try:
        Packer(packed).dump(function)
    except (pickle.PicklingError, TypeError) as error:
        raise UsageError(
            f"Trials run in other processes, so the suite must be picklable: {error}. "
            "Open files, locks and connections inside `run`, not in `__init__`."
        ) from error
    return packed.getvalue()


def capture(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[str, Any]:
    """What a call came to, as a value that `release` turns back into a return or a raise."""
    try:
        return "returned", function(*args, **kwargs)
    except Exception as error:
        return "raised", error


def release(kind: str, value: Any) -> Any:
    if kind == "raised":
        raise value
    return value


class Child:
    """It has a thread for each of its `lanes`, and these take turns."""

    def __init__(self, packed: bytes, lanes: int = 1) -> None:
        ours, theirs = zip(*(socket.socketpair() for _ in range(lanes)), strict=True)
        with ExitStack() as held:
            numbers = [held.enter_context(end).fileno() for end in theirs]
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, *map(str, numbers)],
                stdin=subprocess.PIPE,
                pass_fds=numbers,
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
                start_new_session=True,
            )
        self._links = [Connection(end.detach()) for end in ours]
        self._greeting: tuple[list[str], bytes] | None = (sys.path, packed)
        self._starting = threading.Lock()
        self.got_stuck = False
        """Whether it was killed for one call's deadline, through no fault of the others."""

    @property
    def alive(self) -> bool:
        return not self.got_stuck and self._process.poll() is None

    def call(
        self,
        args: tuple[Any, ...],
        forward: Forward | None = None,
        abandoned: Callable[[], bool] = lambda: False,
        minutes: float | None = None,
        lane: int = 0,
    ) -> Any:
        """Raises `Stuck` after `minutes`, which do not include the start of the process."""
        try:
            with self._starting:
                if self._greeting:
                    self._links[0].send(self._greeting)
                    self._greeting, starting = None, minutes and max(minutes, _START_MINUTES)
                    self._answer(self._links[0], forward, abandoned, starting)
            self._links[lane].send(args)
            outcome = self._answer(self._links[lane], forward, abandoned, minutes)
        except (EOFError, OSError) as error:
            self.kill()
            raise WorkerLost(f"the worker ended with status {self._process.returncode}") from error
        return release(*outcome)

    def _answer(
        self,
        link: Connection,
        forward: Forward | None,
        abandoned: Callable[[], bool],
        minutes: float | None,
    ) -> tuple[str, Any]:
        until = time.monotonic() + 60 * (minutes or math.inf)
        while True:
            if link.poll(_POLL_S):
                kind, value = link.recv()
                if kind != "forward" or forward is None:
                    return kind, value
                link.send(capture(forward, *value))
            elif abandoned():
                self.kill()
            if time.monotonic() > until:
                self.got_stuck = True
                self.kill()
                raise Stuck(f"it had not ended after limits.trial_minutes={minutes:g}")

    def kill(self) -> None:
        if self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()


class _StandIn:
    def __init__(self, link: Connection) -> None:
        self._link = link

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)

        def forward(*args: Any, **kwargs: Any) -> Any:
            self._link.send(("forward", (method, args, kwargs)))
            return release(*self._link.recv())

        return forward


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _serve(first: Connection, *others: Connection) -> None:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, _: object) -> _StandIn:
            return _StandIn(first)

    def answer(link: Connection) -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                args = link.recv()
                with taking_a_turn():
                    outcome = capture(loaded[1], *args) if loaded[0] == "returned" else loaded
                sys.stdout.flush()
                link.send(outcome)

    collect_rarely()
    # Whatever would end the first lane, and so the process, does so in any other too.
    threading.excepthook = lambda _: os._exit(1)
    threading.Thread(target=_die_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(EOFError, ConnectionError):
        sys.path[:], packed = first.recv()
        loaded = capture(Unpacker(io.BytesIO(packed)).load)
        first.send(("loaded", None))
        for link in others:
            threading.Thread(target=answer, args=(link,), daemon=True).start()
        answer(first)


if __name__ == "__main__":
    _serve(*(Connection(int(number)) for number in sys.argv[1:]))
