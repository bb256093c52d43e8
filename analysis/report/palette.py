"""The colours of the charts. `report.css` gives each a value for the light and the dark theme."""

from collections.abc import Callable, Collection

INK, MUTED, FAINT, GRID = "var(--ink)", "var(--muted)", "var(--faint)", "var(--grid)"
BLUE, GREEN, AMBER, RED = "var(--blue)", "var(--green)", "var(--amber)", "var(--red)"
SURFACE, PALE_BLUE, CLEAR = "var(--surface)", "var(--pale-blue)", "rgba(0,0,0,0)"
SERIES = (BLUE, "#e08a1e", "#14a38b", "#9a6fd6", "#d4589b", "#7c8ca3")
ROLES = {"champion": GREEN, "in router": AMBER, "seed": INK}


def heat_scale(values: Collection[float], maximize: bool) -> Callable[[float], float]:
    """For a heat map: 0 for the worst of these values, and 1 for the best."""
    low, high = min(values, default=0), max(values, default=0)
    worst, best = (low, high) if maximize else (high, low)
    return lambda value: round(abs(value - worst) / abs(best - worst), 2) if low < high else 0.5
