"""Puts the slow logic of a module into a generated module beside it, and leaves the rest alone."""
