"""The sections about the harnesses that a search tried."""
