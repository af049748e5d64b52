"""Writing rows as CSV, a workbook or Parquet."""
