"""Checks for tables that can be read but would give a misleading PCA, such as one with a row of totals."""
