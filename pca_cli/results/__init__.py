"""The results that are computed from a model and its rows: scores, tables, checks and figures."""
