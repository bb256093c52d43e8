"""Proves a design equivalent to the baseline, or has a solver find a difference."""
