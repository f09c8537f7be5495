"""Pictures. `prepare` turns a result into a figure, which `terminal` and `files` both draw."""
