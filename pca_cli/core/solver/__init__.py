"""Finds the components by gradient ascent, and decides how many to keep."""
