"""Bytes in and out: sources, the model file and results."""
