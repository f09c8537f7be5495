"""Which runs to make for each kind of problem, and which of them to report."""
