"""A table from each kind of source: text, a workbook, Parquet, or columns in memory."""
