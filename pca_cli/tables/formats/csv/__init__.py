"""Reading CSV and other delimited text as people save it: with titles, footers, decimal commas and the like."""
