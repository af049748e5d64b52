"""The Python interface. It only turns keywords into settings, and results into DataFrames."""
