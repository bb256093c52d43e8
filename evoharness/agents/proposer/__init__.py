"""The model that reads results and proposes edits to a genome."""
