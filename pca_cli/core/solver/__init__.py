"""Finding the components by gradient ascent, and deciding how many to keep."""
