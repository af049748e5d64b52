"""Missing cells, and the ways to fill them."""
