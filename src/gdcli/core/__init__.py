"""The one loop, its guard and the verdict. Knows nothing of Click, Rich or SymPy."""
