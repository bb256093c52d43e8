"""Read-only views of a run: SQL, statistics and the report."""
