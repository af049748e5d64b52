"""Bind the expressions of --set and --where to the columns of a table, and evaluate them on blocks of rows."""
