"""What decides that a design is correct."""
