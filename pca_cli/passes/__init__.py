"""The passes over a table's rows. `fit.py` has the stages of a fit, and `reshapes.py` the order of the reshapes."""
