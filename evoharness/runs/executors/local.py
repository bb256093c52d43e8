"""Runs calls in processes on this machine."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from evoharness.runs.executors.child import Child, WorkerLost, pack

T = TypeVar("T")


class LocalPool(Generic[T]):
    """A crash or a hang of `minutes` costs only that call, and `close` does not wait for any."""

    def __init__(
        self, function: Callable[..., T], workers: int, *, minutes: float | None = None
    ) -> None:
        self._minutes = minutes
        self._packed = pack(function)
        self._threads = ThreadPoolExecutor(workers)
        self._children: dict[int, Child] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, *args: Any) -> Future[T]:
        return self._threads.submit(self._call, args)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in self._children.values():
            child.kill()
        self._threads.shutdown(cancel_futures=True)

    def _call(self, args: tuple[Any, ...]) -> T:
        with self._lock:
            if self._closed:
                raise WorkerLost("the pool was closed")
            child = self._children.get(threading.get_ident())
            if child is None or not child.alive:
                child = self._children[threading.get_ident()] = Child(self._packed)
        value: T = child.call(args, minutes=self._minutes)
        return value
