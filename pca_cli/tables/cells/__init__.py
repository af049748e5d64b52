"""Read the text of cells as numbers, dates, truth values or missing values."""
