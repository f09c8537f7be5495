"""What it costs to miss a row. One small class each, and the table that names them."""
