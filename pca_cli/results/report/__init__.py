"""One self-contained page on a table, to send to a colleague."""
