"""The timing constraints of a design: the user's SDC, or the defaults."""
