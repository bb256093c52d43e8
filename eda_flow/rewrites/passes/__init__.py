"""The moves, each beside the code that makes it."""
