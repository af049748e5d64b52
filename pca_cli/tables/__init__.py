"""Reading a table of any format as blocks of rows, deciding its column types, and reshaping and checking it."""
