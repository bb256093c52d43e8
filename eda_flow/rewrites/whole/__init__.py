"""Rewrites a design as a whole, so that its registers can move and stages can be added."""
