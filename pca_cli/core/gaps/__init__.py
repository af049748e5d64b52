"""Methods that fill missing values."""
