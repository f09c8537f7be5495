"""Ways to take one step, which both the methods and the verdict need."""
