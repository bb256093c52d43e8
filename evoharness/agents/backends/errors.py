"""The ways in which a request ends without a reply."""

from evoharness.runs.suite import LimitReached, StopRun


class ProviderError(Exception):
    """This request failed, through no fault of the harness. A later one may work."""


class TooLong(Exception):
    """The conversation has outgrown what the model can read."""


class FatalError(StopRun):
    """No request can work until the user acts: a bad key, spent credit, an unknown model."""


class OutOfMoney(FatalError, LimitReached):
    """The run's own limit leaves too little for another request."""
