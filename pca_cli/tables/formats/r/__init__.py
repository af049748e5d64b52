"""The parts of the reader for R's files. Its entry point is r_data.py, in the parent package."""
