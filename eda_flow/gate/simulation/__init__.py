"""Looks for a difference from the baseline by simulating both designs."""
