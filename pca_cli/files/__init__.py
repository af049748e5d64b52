"""Bytes in and bytes out: CSV tables and model files."""
