"""What a point is under constraints, from the point alone."""
