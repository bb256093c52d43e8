"""The gate, the flows and the rewrites. Knows no genome and no model."""
