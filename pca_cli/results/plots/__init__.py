"""Figures that can go into a paper as they are."""
