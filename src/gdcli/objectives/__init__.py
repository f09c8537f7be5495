"""Things to minimize: a formula, a typed example, a loss of a model on rows."""
