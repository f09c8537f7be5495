"""Steps that respect constraints. The methods need them, and so does the verdict."""
