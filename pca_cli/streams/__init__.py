"""Reading and writing bytes: input sources, decompression, and atomic output."""
