"""Cuts out of a design whatever must be left alone. The pins of those parts become ports."""
