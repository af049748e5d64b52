"""What is made of a model and rows: scores, tables, checks and figures."""
