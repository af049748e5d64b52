"""Bytes in and out: sources, compression and atomic output."""
