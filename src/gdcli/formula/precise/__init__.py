"""A formula in high precision, with its kinks and the edges of its domain laid open."""
