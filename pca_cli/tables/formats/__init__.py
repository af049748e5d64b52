"""The kinds of file that are read. Each gives a `Table`."""
