"""An external program as something to measure: its parameters, its runs and their journal."""
