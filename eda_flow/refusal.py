"""How the front end and the gate turn a design down."""

from collections.abc import Iterable

_MOST_LISTED = 20


class Refusal(Exception):
    """Raised by the first check that a design fails. The message says what to fix."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


def listed(faults: Iterable[str]) -> str:
    """One message for all that a check has found, a line for each."""
    unique = list(dict.fromkeys(faults))
    more = [f"And {len(unique) - _MOST_LISTED} more."] if len(unique) > _MOST_LISTED else []
    return "\n".join(unique[:_MOST_LISTED] + more)
