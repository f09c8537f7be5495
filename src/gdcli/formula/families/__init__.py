"""Sums, products and indexed variables: each term is derived once, and evaluated on arrays."""
