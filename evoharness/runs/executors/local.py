"""Runs calls in processes on this machine."""

import heapq
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from evoharness.runs.executors.child import Child, WorkerLost, pack

T = TypeVar("T")


class LocalPool(Generic[T]):
    """A crash or a hang of `minutes` costs only that call, and `close` does not wait for any.

    With more `calls` at a time than `workers`, those in one process take turns and share a crash.
    """

    def __init__(
        self,
        function: Callable[..., T],
        workers: int,
        *,
        calls: int | None = None,
        minutes: float | None = None,
    ) -> None:
        calls = calls or workers
        self._minutes = minutes
        self._packed = pack(function)
        self._threads = ThreadPoolExecutor(calls)
        self._lanes = math.ceil(calls / workers)
        self._free = [divmod(number, workers) for number in range(calls)]
        """Each is a lane and a worker."""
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
            lane, worker = heapq.heappop(self._free)
        try:
            while True:
                child = self._child(worker)
                try:
                    value: T = child.call(args, minutes=self._minutes, lane=lane)
                except WorkerLost:
                    if not child.got_stuck:
                        raise
                else:
                    return value
        finally:
            with self._lock:
                heapq.heappush(self._free, (lane, worker))

    def _child(self, worker: int) -> Child:
        with self._lock:
            if self._closed:
                raise WorkerLost("the pool was closed")
            if worker not in self._children or not self._children[worker].alive:
                self._children[worker] = Child(self._packed, self._lanes)
            return self._children[worker]
