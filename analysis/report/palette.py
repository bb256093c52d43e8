"""The colours of the charts."""

INK, MUTED, FAINT, GRID = "#1b2430", "#5f6b7a", "#b4bdc9", "#eaedf1"
BLUE, GREEN, AMBER, RED = "#2563c9", "#12805c", "#c77700", "#cc3340"
SERIES = (BLUE, "#e08a1e", "#14a38b", "#8b5cc7", "#d4589b", "#6b7c93")
ROLES = {"champion": GREEN, "routed": AMBER, "seed": INK}
SCALE = [[0, "#e6eefa"], [1, "#5c97ea"]]
