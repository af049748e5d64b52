"""The expressions of --set and --where: tying them to the columns of a table, and evaluating them on a block."""
