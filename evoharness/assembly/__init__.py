"""Puts the parts together for each command. The command line and `api.py` both call these."""
