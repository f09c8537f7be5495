"""A multilayer network on a table: its inputs, its training, and how well it does."""
