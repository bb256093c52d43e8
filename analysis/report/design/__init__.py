"""The sections about the designs that a run made."""
