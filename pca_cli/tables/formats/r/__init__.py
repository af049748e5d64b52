"""The parts of the reader for R's files, whose entry point is r_data.py."""
