"""Tables of any format as blocks of rows, and what their columns and rows are."""
