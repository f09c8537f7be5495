"""A proof that a minimum is the global one: branch and bound, in interval arithmetic."""
