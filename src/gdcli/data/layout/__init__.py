"""Where the table is among rows of cells, and what its columns are called."""
