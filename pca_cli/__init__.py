"""Principal component analysis of CSV files, by gradient ascent."""

__version__ = "0.2.0"
