"""Interval arithmetic with outward rounding, as one more kind of number for `Function.bind`."""
