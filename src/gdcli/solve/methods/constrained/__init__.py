"""Methods for problems with constraints, and for large sparse ones."""
