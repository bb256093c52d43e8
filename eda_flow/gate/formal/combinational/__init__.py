"""Decides whether signals of one circuit with no registers are equal."""
