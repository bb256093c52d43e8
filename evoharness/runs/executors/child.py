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
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from evoharness.errors import UsageError
from evoharness.garbage import collect_rarely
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
    def __init__(self, packed: bytes) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
                start_new_session=True,
            )
        self._link = Connection(ours.detach())
        self._greeting: tuple[list[str], bytes] | None = (sys.path, packed)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self,
        args: tuple[Any, ...],
        forward: Forward | None = None,
        abandoned: Callable[[], bool] = lambda: False,
        minutes: float | None = None,
    ) -> Any:
        """Raises `Stuck` after `minutes`, which do not include the start of the process."""
        try:
            if self._greeting:
                self._link.send(self._greeting)
                self._greeting = None
                self._answer(forward, abandoned, minutes and max(minutes, _START_MINUTES))
            self._link.send(args)
            outcome = self._answer(forward, abandoned, minutes)
        except (EOFError, OSError) as error:
            self.kill()
            raise WorkerLost(f"the worker ended with status {self._process.returncode}") from error
        return release(*outcome)

    def _answer(
        self, forward: Forward | None, abandoned: Callable[[], bool], minutes: float | None
    ) -> tuple[str, Any]:
        until = time.monotonic() + 60 * (minutes or math.inf)
        while True:
            if self._link.poll(_POLL_S):
                kind, value = self._link.recv()
                if kind != "forward" or forward is None:
                    return kind, value
                self._link.send(capture(forward, *value))
            elif abandoned():
                self.kill()
            if time.monotonic() > until:
                self.kill()
                raise Stuck(f"it had not ended after limits.trial_minutes={minutes:g}")

    def kill(self) -> None:
        if self.alive:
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


def _serve(link: Connection) -> None:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, _: object) -> _StandIn:
            return _StandIn(link)

    collect_rarely()
    threading.Thread(target=_die_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(EOFError, ConnectionError):
        sys.path[:], packed = link.recv()
        loaded = capture(Unpacker(io.BytesIO(packed)).load)
        link.send(("loaded", None))
        while True:
            args = link.recv()
            outcome = capture(loaded[1], *args) if loaded[0] == "returned" else loaded
            sys.stdout.flush()
            link.send(outcome)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
