"""The user's source as it is written, and edits to it that leave the rest as it is."""
