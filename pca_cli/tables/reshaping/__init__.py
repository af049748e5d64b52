"""Turning one table into another."""
