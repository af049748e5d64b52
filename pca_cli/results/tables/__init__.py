"""The tables of `components`, as plain data."""
