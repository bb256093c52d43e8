"""Guesses the hints of a proof, for a design that has no certificate."""
