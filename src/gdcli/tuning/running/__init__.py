"""How one setting becomes one number: here, or on a cluster."""
