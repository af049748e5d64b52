"""Judging rows by T² and Q: the limits, their calibration, and the robust fit."""
