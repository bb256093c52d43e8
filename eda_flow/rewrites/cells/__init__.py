"""Moves on logic that is mapped to the library's gates, steered by the flow's own delays."""
