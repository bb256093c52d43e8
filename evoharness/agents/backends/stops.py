"""Turns the errors of the client and the account into the engine's reasons to stop."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from evoharness.agents.backends.errors import FatalError, OutOfMoney
from evoharness.runs.suite import LimitReached, StopRun


@contextmanager
def stopping_the_run() -> Iterator[None]:
    try:
        yield
    except OutOfMoney as error:
        raise LimitReached(str(error)) from None
    except FatalError as error:
        raise StopRun(str(error)) from None
