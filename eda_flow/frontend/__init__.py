"""Turns source files into modules of cells."""
