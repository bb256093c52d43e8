"""Numbers as a reader would write them."""

import re

from evoharness.runs.suite import SOLVED

MISSING = "\N{EN DASH}"
_SHARES = (SOLVED, "pass_rate")


def number(value: float | None) -> str:
    """Three significant digits, or all those before the point."""
    if value is None:
        return MISSING
    # Rounding first keeps the dust of a subtraction from printing as 1e-17.
    text = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 12) + 0.0:.3g}"
    return text.replace("-", "\N{MINUS SIGN}")


def percent(share: float | None) -> str:
    if share is None:
        return MISSING
    # Only none is 0%, and only all is 100%.
    near_an_end = 0 < abs(share) < 0.005 or 0.995 <= share < 1
    return f"{share:.{near_an_end:d}%}".replace("-", "\N{MINUS SIGN}")


def amount(value: float | None, objective: str) -> str:
    if objective in _SHARES and value is not None:
        # A symmetric interval can reach past what a share can be.
        value = min(1.0, max(0.0, value))
    return percent(value) if objective in _SHARES else number(value)


def change(value: float | None, objective: str) -> str:
    """A signed difference. That of two shares is in percentage points."""
    if value is None:
        return MISSING
    return ("+" if value > 0 else "") + number(
        round(100 * value, 1) if objective in _SHARES else value
    )


def span(low: str, high: str) -> str:
    """Nothing for an interval that is unknown, or too narrow to print."""
    return "" if low == high else f"{low} to {high}"


def unit_of_change(objective: str) -> str:
    return " points" if objective in _SHARES else ""


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def natural(name: str) -> list[tuple[str, float]]:
    """A key that sorts t2 before t10, and x=0.25 before x=0.5."""
    parts = re.findall(r"([^0-9]*)([0-9]+(?:\.[0-9]+)?|$)", name)
    return [(text, float(digits or -1)) for text, digits in parts]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    if seconds < 120:
        return f"{seconds:.{0 if seconds >= 10 else 1}f}\xa0s"
    return f"{seconds / 60:.0f}\xa0min" if seconds < 7200 else f"{seconds / 3600:,.1f}\xa0h"


def dollars(usd: float | None) -> str:
    if usd is None:
        return MISSING
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"
