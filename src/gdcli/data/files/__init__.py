"""Bytes in, and outputs that are never half written and never destroy an input."""
