"""The one error that every layer may raise at the user."""


class UsageError(Exception):
    """A usage, configuration or environment error: one clear message, no traceback, exit 2."""
