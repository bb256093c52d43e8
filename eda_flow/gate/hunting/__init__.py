"""Looks harder for a fault in a design that could not be proved."""
