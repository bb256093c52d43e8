"""A model of how any genome would score on any task, fitted to the trials so far."""
