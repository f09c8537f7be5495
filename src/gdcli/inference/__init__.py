"""What a fit says beyond its best point: errors, intervals and predictions."""
