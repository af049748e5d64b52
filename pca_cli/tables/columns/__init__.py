"""Decide each column's type, and its role in a fit."""
