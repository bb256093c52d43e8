"""Decides promotions, on fresh trials only."""
