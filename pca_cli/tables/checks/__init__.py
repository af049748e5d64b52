"""Reasons to think that a table is not what it seems."""
