"""Going through a table: checking its rows, summing them up, and telling what was found."""
