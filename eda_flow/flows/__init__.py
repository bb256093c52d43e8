"""What measures a design."""
