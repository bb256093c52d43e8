"""Moves that are written as a few statements in the user's own source."""
