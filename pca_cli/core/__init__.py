"""The mathematics of PCA. It takes arrays and returns arrays, and never reads a file, prints or looks at the clock.

In the shapes of arrays, n is the number of rows, d the number of columns and k the number of components.
"""
