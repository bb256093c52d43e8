"""Lets the trials in one worker process take turns: one computes while others wait for a model."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_turn = threading.Lock()
_own = threading.local()


@contextmanager
def taking_a_turn() -> Iterator[None]:
    with _turn:
        _own.held = True
        try:
            yield
        finally:
            _own.held = False


@contextmanager
def waiting() -> Iterator[None]:
    """Give the turn to another trial for the length of this block, if this thread has it."""
    if held := getattr(_own, "held", False):
        _own.held = False
        _turn.release()
    try:
        yield
    finally:
        if held:
            _turn.acquire()
            _own.held = True
