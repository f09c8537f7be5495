"""Things to minimize: a formula, a typed example, a model on data, an external program."""
