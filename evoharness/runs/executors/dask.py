"""Runs calls on a Dask cluster whose workers share no disk with us.

Each call runs in a `Child` of its Dask worker, so that a lost worker or a stopped run leaves no
tool running, and a crash in a suite does not take the worker with it.
"""

import logging
import pickle
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from typing import Any, Generic, TypeVar

import distributed

from evoharness.errors import UsageError
from evoharness.runs.executors.child import Child, WorkerLost, capture, pack, release
from evoharness.runs.trial import mapped

T = TypeVar("T")

_CONNECT_S = 30
_REPLY_S = 120

_on_worker = threading.local()


class DaskPool(Generic[T]):
    """`stays` is kept here and called from the workers; `versions` must agree on all of them.

    A call has `minutes` from when a worker takes it up.
    """

    def __init__(
        self,
        function: Callable[..., T],
        workers: int,
        *,
        address: str | None,
        versions: Callable[[], Mapping[str, str]],
        stays: object = None,
        minutes: float | None = None,
    ) -> None:
        self._minutes = minutes
        difference = partial(_difference, versions, dict(versions()))
        packed = pack(partial(_checked, difference, function), stays)
        self._name = f"evoharness-{uuid.uuid4().hex}"
        with ExitStack() as stack:
            self._client = _connect(address, workers, stack)
            for problem in self._client.run(difference, on_error="ignore").values():
                if problem:
                    raise UsageError(problem)
            # A task and not a scatter, so that the scheduler can remake it when a worker is lost.
            self._packed = self._client.submit(bytes, packed, key=self._name)
            self._executor = self._client.get_executor(pure=False)
            if stays is not None:
                calls = distributed.Queue(self._name, client=self._client)
                server = threading.Thread(target=self._serve, args=(calls, stays), daemon=True)
                server.start()
                stack.callback(self._stop_serving, calls, server)
            self._stack = stack.pop_all()

    def submit(self, *args: Any) -> Future[T]:
        # Pickled here, or Dask would search the arguments for keys and tasks of its own.
        task = self._executor.submit(
            _run, self._packed, self._name, pickle.dumps(args), self._minutes
        )
        return mapped(task, lambda outcome: release(*pickle.loads(outcome)))

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._stack.close()

    def _serve(self, calls: distributed.Queue, stays: object) -> None:
        while call := calls.get():
            reply, method, args, kwargs = pickle.loads(call)
            outcome = capture(getattr(stays, method), *args, **kwargs)
            distributed.Variable(reply, client=self._client).set(pickle.dumps(outcome))

    def _stop_serving(self, calls: distributed.Queue, server: threading.Thread) -> None:
        if self._client.status == "running":
            calls.put(b"")
            server.join()


def _connect(address: str | None, workers: int, stack: ExitStack) -> distributed.Client:
    if address is None:
        cluster = distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=1,
            threads_per_worker=workers,
            processes=False,
            protocol="tcp",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.ERROR,
        )
        address = stack.enter_context(cluster).scheduler_address
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
    stack.callback(client.close)
    return client


def _checked(difference: Callable[[], str], function: Callable[..., T], *args: Any) -> T:
    """Checks on every call, since a worker may join at any time."""
    if problem := difference():
        raise UsageError(problem)
    return function(*args)


def _difference(versions: Callable[[], Mapping[str, str]], wanted: Mapping[str, str]) -> str:
    try:
        found = versions()
    except UsageError as error:
        return f"On a Dask worker: {error}"
    return " ".join(
        f"A Dask worker has {name} {found.get(name)}, but this run uses {version}."
        for name, version in wanted.items()
        if found.get(name) != version
    )


def _run(packed: bytes, name: str, args: bytes, minutes: float | None) -> bytes:
    """An error goes back as a value: Dask would print it, though it may be a run's usual end."""
    child: Child | None = getattr(_on_worker, "child", None)
    if child is None or not child.alive or _on_worker.name != name:
        if child:
            child.kill()
        child = _on_worker.child = Child(packed)
        _on_worker.name = name
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def abandoned() -> bool:
        return task.state == "cancelled" or worker.status.name in {"closing", "closed"}

    forward = partial(_forward, name)
    return pickle.dumps(capture(child.call, pickle.loads(args), forward, abandoned, minutes))


def _forward(name: str, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    client = distributed.get_client()
    reply = distributed.Variable(f"{name}-{uuid.uuid4().hex}", client=client)
    distributed.Queue(name, client=client).put(pickle.dumps((reply.name, method, args, kwargs)))
    try:
        outcome = reply.get(timeout=_REPLY_S)
    except TimeoutError as error:
        raise WorkerLost("the run did not answer its worker") from error
    reply.delete()
    return release(*pickle.loads(outcome))
