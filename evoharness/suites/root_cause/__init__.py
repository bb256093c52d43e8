"""Finding the line that makes a test fail."""
