"""What the cells of a column hold: numbers, dates, times, gaps or labels."""
