"""Timing closure: make a design faster without changing what it does."""
