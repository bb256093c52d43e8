"""The rule that ends a trial. It is code, so that no genome can change it."""

from collections.abc import Sequence

MAX_ATTEMPTS = 8
DEAR_ATTEMPTS = 1
"""For a model or a command: many short trials tell harnesses apart sooner than a few long ones."""
STATE_ATTEMPTS = 2
"""From states, which already stand for the later steps of a long trial."""
MAX_REFUSALS = 4
VALID_WINDOW = 3
MIN_GAIN = 0.01
TYPICAL_ATTEMPTS = 5
"""For estimates of what a trial costs."""


def plateau(
    start_mhz: float, attempts_mhz: Sequence[float | None], most: int = MAX_ATTEMPTS
) -> str | None:
    """Why to stop after these attempts, or None. An attempt with no valid design is None."""
    if list(attempts_mhz[-MAX_REFUSALS:]) == [None] * MAX_REFUSALS:
        return f"{MAX_REFUSALS} attempts in a row gave no valid design"
    valid = [start_mhz, *(mhz for mhz in attempts_mhz if mhz is not None)]
    if len(valid) > VALID_WINDOW and max(valid) < (1 + MIN_GAIN) * max(valid[:-VALID_WINDOW]):
        return f"under {MIN_GAIN:.0%} gain over the last {VALID_WINDOW} valid designs"
    if len(attempts_mhz) >= most:
        return f"{most} attempts made" if most > 1 else "its one attempt made"
    return None
