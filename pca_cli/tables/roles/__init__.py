"""What each column is, and so whether it is analysed."""
