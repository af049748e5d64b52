"""Outlier detection with Hotelling's T² and the residual Q: the limits, their calibration, and the robust fit."""
