"""Summaries of rows that can be merged, and the covariance that the solver computes from them."""
